name: textures
title: scikit-image's textures
reader: repro.data.readers.textures:read
