# @package _global_
defaults: [/protocol/two_view, /dataset@dataset: orl, /protocol/projections, /protocol/chan_baselines, /protocol/four_networks, _self_]
dataset: {size: 20}
views: {name: wavelet}
split: {kind: per_class}
network: {blocks: "${unless_set:block_size,4}"}
table:
  paper: null
  title: FERET's protocol on ORL (ours)
  column_title: Training images a person
  columns:
    "1": {split: {train: 1}}
  rows:
    randnet: {views: {name: plain}}
    ldanet: {views: {name: plain}}
    scatnet-2: {views: {scales: 3}}
    ccanet-3: {network: {n_filters: [14, 7, 7], blocks: 8}}
    odmtcnet-3: {network: {n_filters: [14, 7, 7], blocks: 8}}
  notes:
    ours: "Ours, not the paper's: the methods of Tables III and IV on 20×20 ORL faces with the wavelet view."
    depth: As in Table III, the three-layer rows also have more first-layer filters and more blocks, so their gain is not depth's alone.
    fourteen: >-
      3×3 patches span 8 filters and the three-layer rows' L1 = 14 asks for more: filters 9 and 10
      are the constant filter, and 11 to 14 repeat 8 to 5.
