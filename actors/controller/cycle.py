"""The unattended cycle as one table: idle → follow → coast → search → home → idle."""

from typing import Literal

from pantrack.actors.messages import Mode

Cause = Literal[
    "seen",  # a frame shows the subject
    "missed",  # a frame does not
    "timeout",  # coasting or searching has gone on long enough
    "bored",  # the subject has been still for too long
    "dropped",  # the operator has let go or taken over, or the head cannot be trusted
    "finished",  # a move has arrived, or a calibration has ended
    "go",
    "go_home",
    "calibrate",
    "pause",
    "stop",
    "resume",
]

_ALWAYS: dict[Cause, Mode] = {"pause": "paused", "stop": "stopped", "dropped": "idle"}
_FREE: dict[Cause, Mode] = {**_ALWAYS, "go": "move", "go_home": "home", "calibrate": "calibrate"}

# A cause that a row does not list changes nothing, and a request for it is refused.
TRANSITIONS: dict[Mode, dict[Cause, Mode]] = {
    "idle": {**_FREE, "seen": "follow", "missed": "search"},
    "follow": {**_FREE, "missed": "coast", "bored": "home"},
    "coast": {**_FREE, "seen": "follow", "timeout": "search"},
    "search": {**_FREE, "seen": "follow", "timeout": "home"},
    "home": {**_FREE, "seen": "follow", "finished": "idle"},
    "move": {**_FREE, "seen": "follow", "finished": "idle"},
    "calibrate": {**_ALWAYS, "finished": "idle"},
    "paused": {"stop": "stopped", "resume": "idle"},
    "stopped": {"resume": "idle"},
}

FOLLOWING: tuple[Mode, ...] = ("follow", "coast")
WITH_SUBJECT: tuple[Mode, ...] = (*FOLLOWING, "search")
LETS_SUBJECT_GO: tuple[Mode, ...] = ("home", "move", "calibrate")
HALTED: tuple[Mode, ...] = ("paused", "stopped")

WHY_BUSY: dict[Mode, str] = {
    "calibrate": "the head is calibrating: wait for that to end, or stop it",
    "paused": "the head is paused: carry on first",
    "stopped": "the head is stopped: resume first",
}
