"""From detections and head poses to where the subject is in the world, and where it will be."""
