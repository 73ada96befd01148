"""The table of heads."""
