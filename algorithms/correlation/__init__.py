"""Template matching by correlation, and the network that picks the quicker way to compute it."""
