# Buerhop-Lutz et al., 2018; Deitsch et al., 2019; CC BY-NC-SA 4.0.
name: elpv
title: ELPV solar cells
reader: repro.data.readers.field:elpv
path: null
allow_mismatch: false
size: 224 # of 300
cache: true
expected: {images: 2624, classes: 4}
sources:
  - found_by: 'labels\.csv'
    urls:
      - https://github.com/zae-bayern/elpv-dataset/archive/411fd729dad19511883306aa85e52f1962cba581.zip
