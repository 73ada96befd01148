"""Another tracker's view of a recording's frames."""

from collections import OrderedDict
from dataclasses import replace

import cv2
import numpy as np

from pantrack.actors.messages import Detection, Frame, Hint
from pantrack.actors.recording.file import Picture
from pantrack.actors.requests import Select
from pantrack.assembly import ACTORS
from pantrack.config import Config
from pantrack.errors import UserError

_KEPT_PICTURES = 400


class Retracker:
    """It takes each subject from the first recorded detection of it."""

    def __init__(self, config: Config) -> None:
        self.tracked = self.missing = 0  # frames with a subject
        self._detector = ACTORS["detector"](replace(config, acquire=Config().acquire))
        self._pictures: OrderedDict[int, bytes] = OrderedDict()
        self._recorded_id = 0

    def keep(self, picture: Picture) -> None:
        self._pictures[picture.frame_id] = picture.jpeg
        if len(self._pictures) > _KEPT_PICTURES:
            self._pictures.popitem(last=False)

    def hint(self, hint: Hint) -> None:
        self._detector.handle(replace(hint, subject_id=self._detector.state.last_id), 0.0)

    def detect(self, recorded: Detection) -> Detection:
        if recorded.box is None:
            return recorded
        jpeg = self._pictures.pop(recorded.frame_id, None)
        image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
        if image is None:
            self.missing += 1
            return recorded
        self.tracked += 1
        frame = Frame(recorded.frame_id, recorded.capture_s, np.asarray(image, np.uint8))
        detection = self._detector.handle(frame, recorded.capture_s)[0]
        assert isinstance(detection, Detection)
        if recorded.subject_id == self._recorded_id:
            return replace(detection, subject_id=recorded.subject_id)
        if recorded.found:
            try:
                self._detector.handle(Select(recorded.box), recorded.capture_s)
            except UserError:  # half out of the picture, say: the next frame may do
                return recorded
            self._recorded_id = recorded.subject_id
        return recorded
