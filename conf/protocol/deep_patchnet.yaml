# @package _global_
# Chosen on 4,000 of CIFAR-10's training images, with 6,000 others to train on.
table:
  rows:
    patchnet:
      label: PatchNet, two layers (ours)
      transformer:
        name: patchnet
        patch_size: 5
        n_filters: [512, 2048]
        map_components: 160
        grid: 3
        cell_components: 512
        mirror: true
        symmetric: true
      classifier: {name: kernel-ridge, mirrored: true}
