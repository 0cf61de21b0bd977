# Fei-Fei, Fergus and Perona, Caltech.
name: caltech101
title: Caltech-101
reader: repro.data.readers.caltech101:read
path: null
allow_mismatch: false
size: null # null leaves the photographs on disk, for deep views
cache: true
expected: {images: 9144, classes: 102}
sources:
  - found_by: '[^/]+/image_\d{4}\.jpg'
    urls: [https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip]
    checksum: md5:3138e1922a9193bfa496528edbbc45d0
    inner: caltech-101/101_ObjectCategories.tar.gz
