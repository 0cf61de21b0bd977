# Yang et al., MedMNIST v2; CC BY 4.0.
name: breastmnist
title: BreastMNIST
reader: repro.data.readers.field:breastmnist
path: null
allow_mismatch: false
size: null # 28
cache: true
expected: {images: 780, classes: 2}
sources:
  - found_by: 'breastmnist\.npz'
    urls:
      - https://zenodo.org/records/10519652/files/breastmnist.npz
    checksum: md5:750601b1f35ba3300ea97c75c52ff8f6
