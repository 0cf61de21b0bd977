# @package _global_
views: {name: plain}
network: {name: patchnet, patch_size: 6, n_filters: 256, grid: 4}
classifier: {name: kernel-ridge}
