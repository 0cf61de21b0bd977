# "Deep Learning Based Feature Selection for Remote Sensing Scene Classification"; no terms stated.
name: rsscn7
title: RSSCN7 aerial scenes
reader: repro.data.readers.field:rsscn7
path: null
allow_mismatch: false
size: 224 # of 400
cache: true
expected: {images: 2800, classes: 7}
sources:
  - found_by: '[a-g]\w+/[a-g]\d{3}\.jpg'
    urls:
      - https://github.com/palewithout/RSSCN7/archive/6d77849df87d242b323184ab096e44dd63730c7e.zip
