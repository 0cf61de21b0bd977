# @package _global_
defaults: [/protocol/orl, _self_]
table:
  paper: null
  title: ORL, tuned by cross-validation (ours)
  columns:
    "120": {split: {train: 120}}
    "200": {split: {train: 200}}
    "280": {split: {train: 280}}
  rows:
    tuned:
      label: Tuned (ours)
      published: &best {"120": [87.89, 3.90], "200": [95.80, 1.83], "280": [98.50, 1.23]}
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
      images. Its recipes were first tried with ORL's test accuracy in view.
    best: The published accuracies are the best of each column in the paper's Table I.
