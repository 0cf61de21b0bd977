# @package _global_
defaults: [/protocol/eth80, _self_]
table:
  paper: null
  title: ETH-80, tuned by cross-validation (ours)
  columns:
    "500": {split: {train: 500}}
    "1000": {split: {train: 1000}}
    "1500": {split: {train: 1500}}
    "1640": {split: {train: 1640}}
  rows:
    tuned:
      label: Tuned (ours)
      published: &best {"500": [88.28, 0.49], "1000": [92.24, 0.60], "1500": [94.19, 0.61], "1640": [94.40, 0.20]}
      search:
        folds: 5
        features:
          dca-entropy-32: {size: 32, network: {name: ccanet, learner: dca, pooling: entropy}}
          pca-histogram-32: {size: 32, network: {name: ccanet, learner: pca, pooling: histogram}}
          dca-entropy-64: {size: 64, network: {name: ccanet, learner: dca, pooling: entropy}}
          pca-histogram-64: {size: 64, network: {name: ccanet, learner: pca, pooling: histogram}}
        classifiers:
          ridge: {name: ridge}
          svm: {name: svm}
          nearest: {name: nearest}
    auto:
      label: AutoNet (ours)
      published: *best
      views: {name: plain}
      classifier: {name: auto, exact: true}
  notes:
    classifier: >-
      Ours, not the paper's method. In each trial, Tuned picks one of 12 candidates (image size,
      filters with their pooling, classifier) by 5-fold cross-validation inside its training images.
      DCA filters are learned anew in every fold.
    auto: >-
      AutoNet picks among PCANet and PatchNet kernels by leave-one-out inside its training
      images. It sees all three colour channels.
    best: The published accuracies are the best of each column in the paper's Table V.
