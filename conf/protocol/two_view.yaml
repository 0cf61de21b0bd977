# @package _global_
# What ODMTCNet's tables share.
network:
  patch_size: 3
  n_filters: [8, 8]
  blocks: ${unless_set:block_size,8} # the paper's A, along each side
  overlap: 0.5
table:
  paper: ODMTCNet
  published_trials: 10
  notes:
    classifier: The paper names no classifier; unless a row says otherwise, ours is 1-nearest-neighbour.
    blocks: >-
      The paper's A is a number of blocks, which we take along each side. That reading was tried
      after A as a side in pixels, as in CCANet's code, had left Table I below the paper.
    border: >-
      An image's sum of mean-removed, zero-padded patches depends on its border alone, so labels
      reach DCA's filters only through a frame about layers·(k − 1)/2 pixels wide.
