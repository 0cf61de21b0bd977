# @package _global_
defaults: [/protocol/eth80, _self_]
network: {name: odmtcnet}
table:
  paper: null
  title: ODMTCNet's first-layer filter count on ETH-80 (ours)
  columns:
    "500": {split: {train: 500}}
  rows:
    l2: {label: L1 = 2, network: {n_filters: [2, 8]}}
    l4: {label: L1 = 4, network: {n_filters: [4, 8]}}
    l6: {label: L1 = 6, network: {n_filters: [6, 8]}}
    l7: {label: L1 = 7, network: {n_filters: [7, 8]}}
    l8: {label: L1 = 8, network: {n_filters: [8, 8]}}
    l12: {label: L1 = 12, network: {n_filters: [12, 8]}}
    l16: {label: L1 = 16, network: {n_filters: [16, 8]}}
    l24: {label: L1 = 24, network: {n_filters: [24, 8]}}
  claims: # section III-D: the best count is at most the number of classes
    over-12: {text: "8 filters, one a class, beat 12", better: l8, worse: l12}
    over-16: {text: "8 filters, one a class, beat 16", better: l8, worse: l16}
    over-24: {text: "8 filters, one a class, beat 24", better: l8, worse: l24}
