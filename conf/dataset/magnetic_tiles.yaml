# Huang, Qiu and Yuan, 2020, who ask to be cited.
name: magnetic_tiles
title: Magnetic tiles
reader: repro.data.readers.field:magnetic_tiles
path: null
allow_mismatch: false
size: 224 # their sizes differ
cache: true
expected: {images: 1344, classes: 6}
sources:
  - found_by: 'MT_\w+/Imgs/exp\d_num_\d+\.jpg'
    urls:
      - https://github.com/abin24/Magnetic-tile-defect-datasets./archive/cc4eb530b57b9cb7225bf76023873043ffd50655.zip
