"""AutoNet, which chooses its own networks."""
