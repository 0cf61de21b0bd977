# @package _global_
defaults: [/protocol/cifar, /dataset@dataset: cifar100, _self_]
table:
  title: CIFAR-100 (Attn-HybridNet)
  rows:
    pcanet: {published: {k5-l27: 47.00}}
    tfnet: {published: {k5-l27: 46.37}}
    hybridnet: {published: {k5-l27: 50.13}}
    attn-hybridnet: {published: {k5-l27: 52.56}}
  notes:
    published: >-
      The published accuracies are the errors of the supplement's Table SII, converted to accuracy. It
      names no patch size or filter count, so they stand under our best column.
  cited:
    - [ResNet, no augmentation, 62.20]
    - [DenseNet-BC, no augmentation, 80.36]
