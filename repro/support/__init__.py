"""What every package needs: errors, files, resources, validation and the table of names."""
