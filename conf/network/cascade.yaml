# @package _global_
defaults: [/protocol/own_cascade, _self_]
views: {name: plain}
network: {name: cascade}
classifier: {name: svm}
