"""Recording the bus to MCAP files and clips, and measuring its traffic."""
