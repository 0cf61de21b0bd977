# @package _global_
defaults: [hybrid, chan_baselines, _self_]
split: {kind: per_class}
network: {block_size: 50}
table:
  column_title: Training images a class
