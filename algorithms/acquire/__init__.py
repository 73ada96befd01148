"""Finding a subject without being told: what changes in a still picture, and which of it travels."""
