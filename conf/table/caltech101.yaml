# @package _global_
defaults: [/protocol/two_view, /dataset@dataset: caltech101, /protocol/four_networks, _self_]
views:
  name: deep
  backbone: vgg16.tv_in1k
  layers: [pre_logits.act1, pre_logits.act2] # fc6 and fc7, after ReLU
  shape: [64, 64]
  weights: null # a local file, instead of the download
  device: null # a GPU if there is one
split: {kind: per_class, train: 30}
network: {patch_size: 5, block_size: 8}
table:
  reading: side
  title: Deep views on Caltech-101 (a substitute for Caltech-256)
  caveat: "Substitute data: VGG-16 on Caltech-101 stands in for VGG-19 on Caltech-256."
  column_title: Classifier
  columns:
    nearest: {label: 1-NN, classifier: {name: nearest}}
    linear: {label: Ridge regression, classifier: {name: ridge}}
  rows:
    fc6: {transformer: {name: pixels, view: 0}}
    fc7: {transformer: {name: pixels, view: 1}}
    both: {label: fc6 and fc7 joined, transformer: {name: pixels}}
    random: {label: Random filters (control), network: {name: odmtcnet, learner: random}}
    shuffled: {label: Shuffled reshape (control), views: {shuffle: 0}, network: {name: odmtcnet}}
  claims:
    # The gains are Table VIII's 86.27 less Table VII's 58.22 and 59.81.
    fc6: {text: Filtering beats fc6, better: odmtcnet-2, worse: fc6, gain: 28.05}
    fc7: {text: Filtering beats fc7, better: odmtcnet-2, worse: fc7, gain: 26.46}
    learning: {text: DCA filters beat random ones, better: odmtcnet-2, worse: random}
    order: {text: The order of the features matters, better: odmtcnet-2, worse: shuffled}
  notes:
    classifier: The paper names no classifier. Ridge regression needs no tuning to the features' scale.
    sizes: 30 training images of each of the 102 classes, clutter included; all others are tested.
    controls: Both controls are ODMTCNet with two layers, changed in that one respect.
    blocks:
      when: {network.block_size: 8}
      text: >-
        Blocks have a side of 8 entries, as CCANet's code would read the paper's A. The table caltech256
        follows the paper, and has 8 blocks along each side.
