"""A calibration's findings, in words."""

import math

from pantrack.algorithms.calibration.fit import Fit
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.calibration.trace import Trace
from pantrack.algorithms.control.abilities import AxisAbilities, HeadAbilities
from pantrack.algorithms.optics import focal_length_px

_WALKER_M_PER_S = 1.4
_MOUNTINGS = ("upright", "on its side", "upside down", "on its side")


def describe(fit: Fit, head: HeadAbilities, trace: Trace) -> str:
    """One finding a line."""
    found, (width_px, height_px), frame_s = fit.calibration, trace.size_px, trace.frame_s()
    assert found.fov_deg is not None and found.delay_s is not None
    px_per_deg = math.radians(focal_length_px(found.fov_deg, width_px))
    lines = {
        "Picture": f"{width_px} × {height_px} at {1 / frame_s:.0f} fps, {_mounting(found)}",
        "Field of view": f"{found.fov_deg:.1f}° across, {px_per_deg:.1f} px per degree",
        "Tilt scale": f"{found.tilt_scale:.3f} of what the head reports",
        "Video delay": f"{1000 * found.delay_s:.1f} ± {max(1000 * fit.delay_sigma_s, 0.1):.1f} ms",
        "Backlash": "pan {:.2f}°, tilt {:.2f}°".format(*found.backlash_deg),
    }
    tables = {"pan": found.pan_speeds_dps, "tilt": found.tilt_speeds_dps}
    if ranges := [f"{name} {table[0]:.3g} to {table[-1]:.3g}°/s" for name, table in tables.items() if table]:
        lines["Speed steps"] = f"{', '.join(ranges)}; {fit.seen_steps} measured, the faster ones extrapolated"
    if head.max_zoom > 1:
        lens = (
            "{1:.1f}× at a reported {0:.1f}×".format(*found.zoom_curve[-1])
            if found.zoom_curve
            else "as reported"
        )
        lines["Zoom"] = f"{lens}, seen up to {fit.seen_zoom:.1f}× of {head.max_zoom:g}×"
    lines["Fit"] = f"three frames in four lie within {fit.error_px:.2f} px of the model"

    top_dps = [
        table[-1] if table else axis.max_speed_dps
        for table, axis in zip(tables.values(), head.axes, strict=True)
    ]
    # It takes two frames to see a speed, and half a command period on average to send it.
    reaction_s = found.delay_s + 2 * frame_s + 0.5 / head.command_rate_hz
    half_span_px = (height_px if round(found.roll_deg / 90) % 2 else width_px) / 2
    half_view_deg = math.degrees(math.atan(math.radians(half_span_px / px_per_deg)))
    dash_dps = min(sudden_speed_dps(head.axes[0], reaction_s, half_view_deg), top_dps[0])
    lines["Steady subject"] = "up to {:.0f}°/s in pan and {:.0f}°/s in tilt".format(*top_dps)
    lines["Sudden start"] = (
        f"stays in view up to {dash_dps:.3g}°/s: a walker "
        f"{_WALKER_M_PER_S / math.radians(dash_dps):.1f} m away or more"
    )
    return "\n".join(f"{name + ':':<16}{finding}" for name, finding in lines.items())


def sudden_speed_dps(axis: AxisAbilities, reaction_s: float, margin_deg: float) -> float:
    """The fastest that a subject can set off from rest and gain no more than the margin on the head."""
    if axis.base_speed_dps * reaction_s >= margin_deg:
        return margin_deg / reaction_s
    # speed × reaction + (speed − base)² / (2 × accel) = margin
    ramp_dps = axis.accel_dps2 * reaction_s
    left_deg = margin_deg - axis.base_speed_dps * reaction_s
    return axis.base_speed_dps - ramp_dps + math.sqrt(ramp_dps**2 + 2 * axis.accel_dps2 * left_deg)


def _mounting(found: Calibration) -> str:
    # A picture mirrored left to right has panning right lead left, yet is the right way up.
    turn_deg = found.roll_deg - 180 * found.mirrored
    quarters = round(turn_deg / 90)
    words = [_MOUNTINGS[quarters % 4], *(["mirrored"] if found.mirrored else [])]
    return f"{', '.join(words)}, {abs(turn_deg - 90 * quarters):.1f}° off level"
