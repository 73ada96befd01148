"""The product's axes: pan is positive to the right and tilt positive up, in degrees."""

Pair = tuple[float, float]  # (pan, tilt), or (x, y) where the name ends in _px
ZERO: Pair = (0.0, 0.0)
AXIS_NAMES = ("pan", "tilt")
