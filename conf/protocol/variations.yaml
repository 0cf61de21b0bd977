# @package _global_
defaults: [hybrid, chan_baselines, _self_]
trials: 1
split: {kind: fixed, train: 10000}
network: {patch_size: 7}
table:
  column_title: Variation
  second_hand: Chan et al.'s errors, converted to accuracy
  rows:
    pcanet:
      published: {basic: 98.94, rot: 92.63, bg-img: 89.05, bg-img-rot: 64.52}
    randnet: {published: {basic: 98.75}}
    scatnet-2:
      views: {scales: 3}
      classifier: {name: kernel-ridge, alpha: null}
      published: {basic: 98.73, rot: 92.52}
  claims:
    scattering: {text: HybridNet beats ScatNet-2, better: hybridnet, worse: scatnet-2}
  notes:
    scattering: >-
      ScatNet-2 has a Gaussian kernel, as its authors give it, under ridge regression. The penalty is
      chosen by leave-one-out on the training images.
  columns:
    basic: {dataset: {variation: basic}}
    rot: {dataset: {variation: rot}}
    bg-rand: {dataset: {variation: bg-rand}}
    bg-img: {dataset: {variation: bg-img}}
    bg-img-rot: {dataset: {variation: bg-img-rot}}
    rect: {dataset: {variation: rect}}
    rect-img: {dataset: {variation: rect-img}}
    convex: {dataset: {variation: convex}}
