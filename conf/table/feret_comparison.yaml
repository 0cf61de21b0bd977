# @package _global_
defaults: [/protocol/feret, /protocol/projections, _self_]
table:
  title: FERET beside other methods (ODMTCNet, Table IV)
  rows:
    2dpca: {published: {front-left: 78.50, front-right: 76.50}}
    2dlda: {published: {front-left: 71.50, front-right: 70.50}}
    cca: {published: {front-left: 72.50, front-right: 68.50}}
    2dcca-serial: {published: {front-left: 80.50, front-right: 74.50}}
    2dcca-parallel: {published: {front-left: 80.50, front-right: 74.00}}
    l2dcca: {published: {front-left: 79.50, front-right: 75.00}}
    odmtcnet-3:
      label: ODMTCNet, 3 layers
      network: {name: odmtcnet, n_filters: [14, 7, 7], blocks: 8}
      published: {front-left: 96.50, front-right: 93.00}
  cited: # method and the paper's reference, setting, accuracy
    - ["CDTRL [39]", front-left, 83.00]
    - ["CDTRL [39]", front-right, 78.00]
