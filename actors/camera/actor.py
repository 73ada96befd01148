"""The camera: numbers the pictures, and says once when they stop and when they are back."""

import math
from dataclasses import dataclass
from typing import ClassVar

from pantrack.actors.base import Actor
from pantrack.actors.events import Event, Tick
from pantrack.actors.messages import Frame, Notice
from pantrack.drivers.cameras.base import Picture


@dataclass(frozen=True, slots=True)
class Captured(Event):
    newest_wins: ClassVar[bool] = True
    picture: Picture


@dataclass(frozen=True, slots=True)
class CameraLost(Event):
    """A camera that was working has failed. Its device keeps trying."""

    reason: str


class Camera(Actor):
    name = "camera"
    inputs = (Captured, CameraLost)

    def __init__(self) -> None:
        self._frame_id = 0
        self._capture_s = -math.inf

    def handle(self, event: Event, now_s: float) -> list[Event]:
        match event:
            case Tick():
                self.wake_s = math.inf
            case CameraLost():
                news, self.fault = not self.fault, event.reason
                if news:
                    return [Notice(self.name, "error", event.reason)]
            case Captured(Picture(image, capture_s)) if capture_s > self._capture_s:
                # Counting on from the clock's milliseconds keeps ids rising through any restart.
                self._frame_id = (self._frame_id or int(1000 * now_s)) + 1
                self._capture_s = capture_s
                frame = Frame(self._frame_id, capture_s, image)
                was_lost, self.fault = self.fault, ""
                return [frame, Notice(self.name, "info", "the camera is back")] if was_lost else [frame]
        return []
