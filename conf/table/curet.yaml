# @package _global_
defaults: [/protocol/textures, /dataset@dataset: curet, _self_]
table:
  title: CUReT (Attn-HybridNet)
  second_hand: Chan et al.'s PCANet accuracy
  columns:
    "46": {split: {train: 46}}
  rows:
    pcanet: {published: {"46": 99.61}}
