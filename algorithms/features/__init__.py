"""What trackers see: patches cut from a frame, and the features computed on them."""
