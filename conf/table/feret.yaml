# @package _global_
defaults: [/protocol/feret, /protocol/four_networks, _self_]
table:
  title: FERET (ODMTCNet, Table III)
  rows:
    ccanet-2:
      published: {front-left: 93.50, front-right: 90.00}
    ccanet-3:
      network: {n_filters: [14, 7, 7], blocks: 8}
      published: {front-left: 95.50, front-right: 91.50}
    odmtcnet-2:
      published: {front-left: 96.50, front-right: 92.00}
    odmtcnet-3:
      network: {n_filters: [14, 7, 7], blocks: 8}
      published: {front-left: 96.50, front-right: 93.00}
