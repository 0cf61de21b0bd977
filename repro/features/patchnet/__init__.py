"""PatchNet and K-means (tri): wide layers, with real-valued pooling."""
