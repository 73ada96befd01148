"""The simulated world, its camera and the fake heads."""
