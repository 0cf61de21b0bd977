# @package _global_
defaults: [hybrid, chan_baselines, _self_]
split: {kind: per_class}
network: {block_size: 50}
table:
  column_title: Training images a class
  rows:
    scatnet-2: {classifier: {name: affine-pca}}
  claims:
    learning: {text: PCA filters beat random ones, better: pcanet, worse: randnet}
    scattering: {text: HybridNet beats ScatNet-2, better: hybridnet, worse: scatnet-2}
  notes:
    scattering: >-
      ScatNet-2 has its authors' affine PCA classifier, whose dimension is chosen by
      cross-validation on the training images.
