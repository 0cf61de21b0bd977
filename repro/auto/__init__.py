"""AutoNet, which chooses its own networks, and the trained rivals that it is measured against."""
