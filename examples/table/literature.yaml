# @package _global_
# From the checkout's root: repro run --config-dir examples table=literature
defaults:
  - /protocol/own_cascade
  - /dataset@dataset: orl
  - /dataset@table.columns.orl.dataset: orl
  - /dataset@table.columns.yaleb.dataset: yaleb
  - /dataset@table.columns.kth_tips.dataset: kth_tips
  - _self_
trials: 5
split: {kind: per_class, train: 5}
classifier: {name: svm, C: 1.0}
table:
  title: Three networks of the literature beside PCANet (ours)
  column_title: Data set and training images
  columns:
    orl: {label: "ORL, 200"}
    yaleb: {label: "Yale B, 190"}
    kth_tips: {label: "KTH-TIPS, 400", dataset: {size: 64}, split: {train: 40}}
  rows:
    pcanet: {label: "PCANet, SVM", network: {name: pcanet}}
    dctnet:
      label: DCTNet, cosine 1-NN
      transformer: {_target_: examples.dctnet.dctnet}
      classifier: {name: nearest, metric: cosine}
    dctnet-svm: {label: "DCTNet, SVM", transformer: {_target_: examples.dctnet.dctnet}}
    bsif:
      label: BSIF, χ² 1-NN
      transformer: {_target_: examples.bsif.bsif}
      classifier: {name: nearest, metric: chi2}
    bsif-svm: {label: "BSIF, SVM", transformer: {_target_: examples.bsif.bsif}}
    saab:
      label: Saab, kernel ridge
      transformer: {_target_: examples.saab.saab}
      classifier: {name: kernel-ridge, alpha: null}
  notes:
    settings: >-
      Images are 64×64 pixels. Each row has one setting for all data sets, and none was tuned. Each
      example's file says what it leaves out of its paper, so these are not the papers' results.
