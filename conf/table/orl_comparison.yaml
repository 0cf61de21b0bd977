# @package _global_
defaults: [/protocol/orl, /protocol/pcanet_baselines, _self_]
table:
  title: ORL beside other methods (ODMTCNet, Table II)
  columns:
    "200": {split: {train: 200}}
    "280": {split: {train: 280}}
  rows:
    pcanet: {views: {name: plain}, published: {"280": 96.28}}
    cca:
      label: CCA
      transformer: {name: cca}
      search: {grid: {network.components: [20, 10, 30, 40, 60, 80], classifier.metric: [cosine, euclidean]}}
      published: {"200": 94.50}
    odmtcnet-3:
      label: ODMTCNet, 3 layers
      network: {name: odmtcnet, n_filters: [8, 8, 8]}
      published: {"200": 95.80, "280": 98.50}
  claims:
    over-cca: {text: ODMTCNet beats CCA, better: odmtcnet-3, worse: cca}
    over-pcanet: {better: odmtcnet-3}
    over-pcanet-both: {better: odmtcnet-3}
  notes:
    cca: CCA chooses its dimension and its distance by 5-fold cross-validation on the training images.
    others: The paper cites its CCA and PCANet accuracies from other work; ours use this table's protocol.
  cited: # method and the paper's reference, training images, accuracy
    - ["MCPCADP [18]", 200, 91.25]
    - ["MDL [19]", 200, 92.15]
    - ["WLCRC [20]", 200, 92.69]
    - ["GLS [21]", 200, 93.33]
    - ["MSDL [22]", 200, 92.15]
    - ["GDLMPP[23]", 200, 94.50]
    - ["CCA [24]", 200, 94.50]
    - ["MCCA [25]", 200, 94.50]
    - ["DSR [26]", 200, 95.00]
    - ["SOLDE-TR [27]", 200, 95.03]
    - ["CDPL [28]", 200, 95.42]
    - ["ANFIS-ABC [29]", 280, 96.00]
    - ["ESPP [30]", 280, 96.00]
    - ["CDM [31]", 280, 95.80]
    - ["CNN [8]", 280, 95.92]
    - ["PCANet [11]", 280, 96.28]
    - ["IKLDA+PNN [32]", 280, 96.35]
    - ["LiSSA [33]", 280, 97.51]
