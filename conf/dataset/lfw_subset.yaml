# Cut from Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller).
name: lfw_subset
title: scikit-image's faces and backgrounds
reader: repro.data.readers.lfw_subset:read
