"""From images to features, or to their inner products."""
