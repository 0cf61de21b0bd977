# What the papers claim, for the report's first screen. The verdicts come from the results.
# `claims` and `spectra` name the claims to pool, in whichever of the package's tables they stand,
# except for those under `without`.
# `figures` names tables whose cells are compared with the published ones.
ODMTCNet:
  - text: ODMTCNet beats CCANet
    claims: [dca-2, dca-3, dca-64-nearest, dca-64-svm, dca-32-nearest, dca-32-svm]
  - text: The accuracies on ORL (Table I)
    figures: [orl]
  - text: The accuracies on ETH-80 (Table V)
    figures: [eth80]
  - text: Labels make better filters (DCA beats CCA)
    claims: [labels]
  - text: Entropy pooling beats histograms
    claims: [entropy]
  - text: A third layer helps
    claims: [depth-cca, depth-dca]
    without: [orl_single_sample]
    note: >-
      Left out: orl_single_sample, whose three-layer rows lose heavily, but also have other filters
      and blocks.
  - text: One filter a class is better than more
    claims: [over-12, over-16, over-24]
  - text: Filtering improves deep features
    claims: [filtering, first, second, fc6, fc7]
  - text: The accuracies on FERET and Caltech-256
    figures: [feret, caltech256]
Attn-HybridNet:
  - text: HybridNet beats PCANet
    claims: [hybrid-pca]
  - text: HybridNet beats TFNet
    claims: [hybrid-tf]
  - text: Attention improves HybridNet
    claims: [attention]
    note: As we read the paper; its attention's code is not public.
  - text: Attention separates the classes better
    claims: [separation]
  - text: HybridNet's second layer has larger eigenvalues (Figure 3a)
    spectra: eigenvalues
  - text: HybridNet's second layer has a smaller core (Figure 3b)
    spectra: core
