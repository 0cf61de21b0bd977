# @package _global_
defaults: [/protocol/textures, /dataset@dataset: kth_tips, _self_]
table:
  title: KTH-TIPS (a substitute for CUReT)
  caveat: "Substitute data: KTH-TIPS stands in for CUReT, under CUReT's protocol."
  columns:
    "5": {split: {train: 5}}
    "20": {split: {train: 20}}
    "40": {split: {train: 40}}
