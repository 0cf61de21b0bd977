# What the papers claim, for the report's first screen. The verdicts come from the results.
# `claims` names claims of tables: of those that have this `paper`, and of those under `also`.
# `figures` names tables whose cells are compared with the published ones.
ODMTCNet:
  - text: ODMTCNet beats CCANet
    claims: [dca-2, dca-3]
    also: [cifar100_deep]
  - text: The accuracies on ORL (Table I)
    figures: [orl]
  - text: The accuracies on ETH-80 (Table V)
    figures: [eth80]
  - text: Labels make better filters (DCA beats CCA)
    claims: [labels]
    also: [orl_ablation, eth80_ablation]
  - text: Entropy pooling beats histograms
    claims: [entropy]
    also: [orl_ablation, eth80_ablation]
  - text: A third layer helps
    claims: [depth-cca, depth-dca]
  - text: One filter a class is better than more
    claims: [over-12, over-16, over-24]
    also: [eth80_filters]
  - text: Filtering improves deep features
    claims: [filtering, first, second, fc6, fc7]
  - text: The accuracies on FERET and Caltech-256
    figures: [feret, caltech256]
Attn-HybridNet:
  - text: HybridNet beats PCANet and TFNet
    claims: [hybrid-pca, hybrid-tf]
  - text: Attention improves HybridNet
    claims: [attention]
    note: As we read the paper; its code is not public.
