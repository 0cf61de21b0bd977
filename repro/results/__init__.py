"""A table's measurements, their files and their statistics."""
