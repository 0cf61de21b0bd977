# @package _global_
defaults: [/dataset@dataset: cifar10, _self_]
trials: 3
split: {kind: subset}
network:
  patch_size: 5
  n_filters: [27, 8]
  block_size: 8
  overlap: 0.5
  pyramid: [4, 2, 1]
  cell_components: 100
classifier: {name: nearest}
table:
  title: How CIFAR-10's features separate its classes (Attn-HybridNet)
  paper: Attn-HybridNet
  column_title: Training images
  columns:
    "5000": {split: {train: 5000}}
  rows:
    pcanet: {label: PCANet, network: {name: pcanet}, diagnostics: {spectra: true}}
    tfnet: {label: TFNet, network: {name: tfnet}, diagnostics: {spectra: true}}
    hybridnet:
      label: HybridNet
      network: {name: hybridnet}
      diagnostics: &both {spectra: true, embed: 1000}
    even:
      label: HybridNet, fused evenly (control)
      network: {name: hybridnet}
      classifier: {name: fused-nearest, reading: even}
      diagnostics: *both
    attn-hybridnet:
      label: HybridNet, fused by attention
      network: {name: hybridnet}
      classifier: {name: fused-nearest}
      diagnostics: *both
  claims:
    separation: {text: Attention separates the classes better, better: attn-hybridnet, worse: hybridnet}
    separation-even: {text: Attention separates them better than equal weights, better: attn-hybridnet, worse: even}
  spectra:
    eigenvalues: {text: "Figure 3a: HybridNet's leading eigenvalue is above PCANet's", measure: eigenvalue, higher: hybridnet, lower: pcanet}
    core: {text: "Figure 3b: TFNet's core norm is above HybridNet's", measure: core_norm, higher: tfnet, lower: hybridnet}
  notes:
    measure: >-
      Separation is measured by 1-NN: the fraction of test images whose nearest training image, in
      those features, is of their own class. The settings are those of the table cifar10_sizes.
    figure: The excerpt that we have does not say which data Figure 3 shows.
