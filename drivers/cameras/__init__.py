"""The table of cameras."""
