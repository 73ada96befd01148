"""The one thing the operator most needs to know just now, and what to do about it."""

from dataclasses import dataclass
from typing import Literal

from pantrack.actors.messages import Detection, Estimate, HeadStatus, Mode, Status

Action = Literal["resume", "unpause", "home", "zero", "calibrate"]


@dataclass(frozen=True)
class Advice:
    level: Literal["", "good", "info", "warning", "error"]
    title: str
    text: str
    actions: tuple[Action, ...] = ()  # the buttons to offer, best first


_BY_MODE: dict[Mode, Advice] = {
    "idle": Advice("", "Choose a subject", "Tap it in the picture, or drag a box round it."),
    "follow": Advice("good", "Following", "Tap another subject, or jog to take over."),
    "coast": Advice("warning", "Subject out of sight", "Carrying on along its path for a moment."),
    "search": Advice("warning", "Looking for the subject", "Tap it if you can see it."),
    "home": Advice("info", "Going home", "Jog or choose a subject to take over."),
    "move": Advice("info", "Moving", "Jog or choose a subject to take over."),
    "paused": Advice("warning", "Paused", "The head holds still, and you can jog it.", ("unpause",)),
}


def advise(
    status: Status | None,
    head: HeadStatus | None,
    detection: Detection | None,
    estimate: Estimate | None,
    faults: dict[str, str],
) -> Advice:
    """Of the things in the way, the one that must be dealt with first."""
    if head and head.stopped:
        return Advice("error", "Stopped", "Nothing moves until you resume.", ("resume",))
    if head is None or head.abilities is None:
        return Advice("error", "No head", faults.get("ptu", "Check its cable and its power."))
    if "camera" in faults:
        return Advice("error", "No picture", faults["camera"])
    if status is None or detection is None:
        actor = "detector" if status else "controller"
        return Advice("warning", f"Waiting for the {actor}", faults.get(actor, "It has sent nothing lately."))
    if head.homing:
        return Advice("info", "Finding zero", "The head is running its own homing.")
    if not head.referenced:
        title = "The head does not know where it points"
        if head.abilities.can_home:
            return Advice("warning", title, "Home it, or jog to zero and set it.", ("home", "zero"))
        return Advice("warning", title, "Jog until it looks straight ahead, then set zero.", ("zero",))
    report = status.calibration_report
    if status.mode == "calibrate":
        return Advice("info", f"Calibrating, {report.progress:.0%}", report.text)
    if status.calibration.fov_deg is None:
        if report.outcome == "failed":
            return Advice("error", "Calibration failed", report.text, ("calibrate",))
        return Advice("warning", "Not calibrated", "Point at a still scene with some detail.", ("calibrate",))
    if estimate and estimate.fault:
        return Advice("error", "Not safe to follow", estimate.fault, ("calibrate",))
    for actor, fault in faults.items():
        return Advice("error", f"The {actor} has a fault", fault)
    if head.jogging:
        return Advice("info", "Jogging", "The head stops when you let go.")
    return _BY_MODE.get(status.mode, _BY_MODE["idle"])
