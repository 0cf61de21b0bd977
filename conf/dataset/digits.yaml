name: digits
title: scikit-learn's digits
reader: repro.data.readers.digits:read
size: 16
cache: true
