"""Everything that touches a device or a file: cameras, heads and their simulated twins."""
