# Fritz, Hayman, Caputo and Eklundh, KTH, who ask to be cited.
name: kth_tips
title: KTH-TIPS
reader: repro.data.readers.kth_tips:read
path: null
allow_mismatch: false
size: null # 200
expected: {images: 810, classes: 10}
sources:
  - found_by: '[^/]*scale_\d+_im_\d+[^/]*\.png'
    urls: [https://www.csc.kth.se/cvap/databases/kth-tips/kth_tips_grey_200x200.tar]
    checksum: md5:3aab2bffd539865b237cb3a63dffb14a
