"""The papers' networks: layers of filters, hashed and pooled over blocks."""
