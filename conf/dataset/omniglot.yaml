# Lake, Salakhutdinov and Tenenbaum, 2015; MIT licence.
name: omniglot
title: Omniglot, five alphabets
reader: repro.data.readers.field:omniglot
path: null
allow_mismatch: false
size: null # 105
cache: true
expected: {images: 2720, classes: 136}
sources:
  - found_by: 'character\d\d/\d{4}_\d\d\.png'
    urls:
      - https://github.com/brendenlake/omniglot/raw/057f034baf2ecb8530bc5710e5a23584d2a519cc/python/images_background_small1.zip
    checksum: sha256:f38eb80f801274ac2b4dff5b24289016bfaba4a7d5bb50deebf27104ad6cb8a4
