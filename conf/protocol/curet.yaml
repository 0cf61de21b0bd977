# @package _global_
defaults: [textures, /dataset@dataset: curet, _self_]
table:
  columns:
    "46": {split: {train: 46}}
  rows:
    pcanet: {published: {"46": 99.16}}
    tfnet: {published: {"46": 99.04}}
    hybridnet: {published: {"46": 99.19}}
    attn-hybridnet: {published: {"46": 99.28}}
    scatnet-2: {published: {"46": 99.80}}
  notes:
    published: >-
      The published accuracies are the errors of the supplement's Table SI on all 61 materials, converted
      to accuracy. It cites ScatNet's from other work. Chan et al. give 99.61 for their own PCANet.
  cited:
    - [Histogram, 61 materials, 99.00]
    - [BIF, 61 materials, 98.60]
    - [Textons, 61 materials, 98.50]
