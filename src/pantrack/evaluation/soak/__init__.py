"""Run for a long time, and see whether anything grows."""
