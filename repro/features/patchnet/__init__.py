"""PatchNet and K-means (tri): one wide layer, with real-valued pooling."""
