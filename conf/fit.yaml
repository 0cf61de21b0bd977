defaults: [command, _self_, dataset: custom, network: auto]
model: ???
hold_out: null # a share of each class to test on and not train on; groups and copies stay whole
seed: 0
