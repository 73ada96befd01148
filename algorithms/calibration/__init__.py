"""Measuring a rig from the way the background moves in its picture."""
