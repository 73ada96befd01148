"""The simulated camera and head, as actors."""
