"""Time the real processes from frame to command, beside the one-process loops that people write.

The benchmark's own process draws the world, and the fake head has a process of its own; neither is counted.
What is measured copies each finished picture in, as a camera's driver would, and the clock starts there.
"""
