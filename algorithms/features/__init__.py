"""What trackers see: patches, features and their spectra."""
