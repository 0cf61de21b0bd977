# @package _global_
# The baselines of Table IV.
table:
  rows:
    2dpca: {label: 2DPCA, transformer: {name: 2dpca}}
    2dlda: {label: 2DLDA, transformer: {name: 2dlda}}
    cca: {label: CCA, transformer: {name: cca}}
    2dcca-serial: {label: "2DCCA, serial (FFS1)", transformer: {name: 2dcca, fusion: serial}}
    2dcca-parallel: {label: "2DCCA, parallel (FFS2)", transformer: {name: 2dcca, fusion: parallel}}
    l2dcca: {label: L2DCCA, transformer: {name: l2dcca}}
    pcanet: {label: PCANet, views: {name: plain}, network: {name: pcanet}}
  notes:
    l2dcca: The paper only names L2DCCA; ours is 2DCCA of the differences between neighbouring samples.
    lda: With one image a class the within-class scatter is zero, so 2DLDA reduces to 2DPCA.
