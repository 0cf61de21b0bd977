"""From features, or their inner products, to class scores."""
