"""From a cascade's last layer to features. A pooling owns its width and its Gram matrix."""
