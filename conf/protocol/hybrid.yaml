# @package _global_
# What Attn-HybridNet's tables share.
network: {patch_size: 5, n_filters: [9, 8], block_size: 7, overlap: 0.5}
classifier: {name: svm, C: 1.0}
table:
  paper: Attn-HybridNet
  rows:
    pcanet: {label: PCANet, network: {name: pcanet}}
    tfnet: {label: TFNet, network: {name: tfnet}}
    hybridnet: {label: HybridNet, network: {name: hybridnet}}
    hybridnet-softmax:
      label: HybridNet, softmax (control)
      network: {name: hybridnet}
      classifier: {name: softmax}
    attn-hybridnet:
      label: Attn-HybridNet
      network: {name: hybridnet}
      classifier: {name: attention}
  claims:
    hybrid-pca: {text: HybridNet beats PCANet, better: hybridnet, worse: pcanet}
    hybrid-tf: {text: HybridNet beats TFNet, better: hybridnet, worse: tfnet}
    attention: {text: Attention beats HybridNet, better: attn-hybridnet, worse: hybridnet}
    fusion: {text: Attention beats its softmax control, better: attn-hybridnet, worse: hybridnet-softmax}
  notes:
    published: The main paper's tables are not at hand. Only its supplement's accuracies are, for CIFAR-100 and CUReT.
    attention: The authors published their feature code but not their attention; ours is a reading of the paper's text.
