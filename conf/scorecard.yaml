# What the papers claim, for the report. The verdicts come from the results.
# `claims` and `spectra` name the claims to pool, in whichever of the package's tables they stand.
# `accuracies` names tables whose cells are compared with the published ones.
# `directions` words our measurement: if it agrees with the `published` sentence, and if not.
# `readings` pools the tables of each `table.reading` apart. A verdict needs them all to agree.
ODMTCNet:
  - text: ODMTCNet beats CCANet
    claims: [dca-2, dca-3, dca-64-nearest, dca-64-svm, dca-32-nearest, dca-32-svm]
    readings: &both {count: the block parameter read as a count, side: it read as a side in pixels}
  - text: ODMTCNet beats PCANet on one view
    claims: [over-pcanet]
    readings: *both
  - text: ODMTCNet beats PCANet on both views
    claims: [over-pcanet-both]
    readings: *both
  - text: The accuracies on ORL (Table I)
    accuracies: [orl, orl_side]
    readings: *both
  - text: The accuracies on ETH-80 (Table V)
    accuracies: [eth80, eth80_side]
    readings: *both
  - text: Filters learned with labels (DCA) beat those without (CCA)
    claims: [labels]
    readings: *both
  - text: Entropy pooling beats histograms
    claims: [entropy]
    readings: *both
  - text: A third layer helps
    claims: [depth-cca, depth-dca]
    readings: *both
  - text: As many filters as classes beat more
    claims: [over-12, over-16, over-24]
    readings: *both
  - text: Filtering improves deep features
    claims: [filtering, first, second, fc6, fc7]
    readings: *both
  - text: The accuracies on FERET and Caltech-256
    accuracies: [feret, feret_side, caltech256, caltech256_side]
    readings: *both
Attn-HybridNet:
  - text: The accuracies on CIFAR-100 (Table SII)
    accuracies: [cifar100]
  - text: HybridNet beats PCANet
    claims: [hybrid-pca]
  - text: HybridNet beats TFNet
    claims: [hybrid-tf]
  - text: Attention improves HybridNet
    claims: [attention]
    note: This is our reading of the attention, whose code is not public.
  - text: Attention beats a plain softmax on the same features
    claims: [fusion]
  - text: Attention separates the classes better
    claims: [separation]
  - text: HybridNet's second layer has larger eigenvalues (Figure 3a)
    spectra: eigenvalues
    published: The paper reports a leading eigenvalue 1.36 times PCANet's.
    directions: [a larger one, a smaller one]
  - text: HybridNet's second layer has a smaller core (Figure 3b)
    spectra: core
    published: The paper reports a core about 4.5 times smaller than TFNet's.
    directions: [a smaller one, a larger one]
