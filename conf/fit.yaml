defaults: [command, _self_, dataset: custom, network: pcanet]
model: ???
hold_out: null # a share of each class, or of the groups, to test on and not train on
seed: 0
