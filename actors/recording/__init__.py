"""Recording the bus to MCAP files, and replaying them."""
