# @package _global_
# What a cascade starts from on images of unknown kind.
network: {patch_size: 5, n_filters: [8, 8], block_size: 8, overlap: 0.5}
