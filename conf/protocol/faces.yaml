# @package _global_
defaults: [hybrid, _self_]
trials: 5
views: {name: unit_length}
network: {overlap: 0.0}
table:
  column_title: Training images a class
  rows:
    pcanet-plus: {label: PCANet+, network: {name: pcanet-plus}}
    pcanet-ii: {label: PCANet-II, network: {name: pcanet-ii}}
    deep-nmf:
      label: Deep semi-NMF
      transformer: {name: deep-nmf}
      classifier: {C: null} # by cross-validation: its codes have unit length, so 1 is far too small
