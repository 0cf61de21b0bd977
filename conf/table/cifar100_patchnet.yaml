# @package _global_
defaults: [/dataset@dataset: cifar100, /protocol/deep_patchnet, _self_]
trials: 1
split: {kind: fixed}
table:
  title: PatchNet on CIFAR-100, with CIFAR-10's settings (ours)
  column_title: Training images
  columns:
    all: {label: "50,000"}
  notes:
    independent: CIFAR-100 had no part in any of PatchNet's settings.
