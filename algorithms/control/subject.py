"""What the predictor tells a control law about the subject."""

from dataclasses import dataclass

from pantrack.algorithms.axes import Pair


@dataclass(frozen=True, slots=True)
class Subject:
    # In the world: the head angles that put the subject on the aim point at `time_s`, and their rates.
    time_s: float
    angle_deg: Pair
    velocity_dps: Pair
    accel_dps2: Pair
    # In the picture.
    center_px: Pair  # as detected
    error_px: Pair  # from the aim point, as detected
    error_deg: Pair  # the same along the head's axes, at a constant number of pixels per degree
    next_error_deg: Pair | None  # for pol-cfc alone: that error one frame ahead, by the paper's filter
    fov_deg: Pair  # what the picture spans in pan and in tilt, at this zoom
    frame_s: float  # since the last frame
    head_dps: Pair  # the head's mean velocity from that frame's exposure to this one's
