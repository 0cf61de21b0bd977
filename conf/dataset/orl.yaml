name: orl
title: ORL
reader: repro.data.readers.orl:read
path: null
allow_mismatch: false
size: 64
cache: true
expected:
  images: 400
  classes: 40
  sha256: 2e4844a9f4fa4397058f69d6208047170f2e9d399cda18b55c1e8d28f0a83431
sources:
  - found_by: 's\d+/\d+\.pgm'
    urls:
      - https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip
      - http://www.idiap.ch/software/bob/data/bob/att_faces.zip
    checksum: # the mirror is another archive of the same images
      - sha256:509d763bd2276aa054d260d7f1000e8be212738134f2f83d8ff13bc2adf1c8ec
      - md5:6efb25cb0d40755e9492b9c012e3348d
