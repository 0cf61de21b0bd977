"""The named networks. A file here that sets `COMPONENT` is known to tables by its name."""
