# @package _global_
defaults: [/protocol/own_cascade, _self_]
views: {name: lbp}
network: {name: odmtcnet}
classifier: {name: svm}
