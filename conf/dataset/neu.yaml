# Song and Yan, 2013. The address is of a third party's copy.
name: neu
title: NEU steel defects
reader: repro.data.readers.field:neu
path: null
allow_mismatch: false
size: null # 200
cache: true
expected: {images: 1800, classes: 6}
sources:
  - found_by: '(Cr|In|Pa|PS|RS|Sc)_\d+\.bmp'
    urls:
      - https://github.com/aviralchharia/Surface-Defect-Detection-in-Hot-Rolled-Steel-Strips/archive/2a1e01db3b04a6eb9502b73e30fc88a6bb242575.zip
