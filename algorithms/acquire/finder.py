"""Pick out the thing that travels. Leaves sway about one place, and flicker has no direction."""

import math
from collections import deque
from collections.abc import Sequence

from pantrack.algorithms.acquire.foreground import MOST_BLOBS, Blob, Foreground
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.images import Image

Zone = tuple[float, float, float, float]  # x, y, w, h as shares of the picture's width and height

_LOOK_EVERY_S = 0.06  # about 15 looks a second are enough
_LEARN_S = 0.5  # before anything is picked
_MEMORY_S = 2.0  # a subject must do its travelling within this time,
_PERSIST_S = 0.3  # and take at least this long over it,
_PERSIST_LOOKS = 4  # seen this many times
_GAP_S = 0.25  # a trail ends when its blob has been gone this long
_TRAVEL_SHARE = 0.02  # of the picture's longer side
_TRAVEL_SIZES = 0.5  # and of its own size
_ALONE_SHARE, _AMID_MOTION = 0.75, 3.0  # alone in fewer looks, it must go this many times as far and as long
_STRAIGHTNESS = 0.7  # distance covered over distance gone
_SIZE_CHANGE = 1.8  # from one look to the next; more, and it is some other blob
_LARGEST_SHARE = 0.3  # of the picture's area: beyond it the light or the camera has changed


class _Trail:
    """One blob, from look to look."""

    def __init__(self, blob: Blob, time_s: float, least_px: float) -> None:
        self.box, self.seen_s = blob.box, time_s
        self.has_travelled = False
        self._looks = deque([(time_s, blob)])
        self._least_px = least_px

    def add(self, blob: Blob, time_s: float) -> None:
        self.box, self.seen_s = blob.box, time_s
        self._looks.append((time_s, blob))
        while self._looks[0][0] < time_s - _MEMORY_S:
            self._looks.popleft()
        self.has_travelled = self.has_travelled or self._travels(0) or self._travels(1)

    def mismatch(self, box: Box, time_s: float) -> float:
        """How far a blob is from where this one should be by now; above 1, it is not the same thing."""
        if not self._alike(self.box, box):
            return math.inf
        (x, y), reach_px = self.box.center, (math.sqrt(self.box.area) + self._least_px) / 2
        if len(self._looks) == 1:  # its speed is not known yet
            return math.dist((x, y), box.center) / (3 * reach_px)
        first_s, first = self._looks[-min(len(self._looks), _PERSIST_LOOKS)]
        onward = (time_s - self.seen_s) / (self.seen_s - first_s)
        x, y = x + (x - first.box.center[0]) * onward, y + (y - first.box.center[1]) * onward
        return math.dist((x, y), box.center) / reach_px

    def _alike(self, one: Box, other: Box) -> bool:
        slack_px = self._least_px / 4
        return all(
            max(pair) <= _SIZE_CHANGE * min(pair) + slack_px
            for pair in zip(one.size, other.size, strict=True)
        )

    def _travels(self, axis: int) -> bool:
        """Whether its front and its back have both lately moved on, steadily and in one direction."""
        now = later = self.box
        gone_px, alone = 0.0, 0
        for count, (then_s, (then, was_alone)) in enumerate(reversed(self._looks), 1):
            gone_px += math.dist(later.center, then.center)
            later, alone = then, alone + was_alone
            low = now[axis] - then[axis]
            high = low + now.size[axis] - then.size[axis]
            needed_px = max(self._least_px, _TRAVEL_SIZES * now.size[axis])
            doubt = 1.0 if alone >= _ALONE_SHARE * count else _AMID_MOTION
            if (
                low * high > 0
                and min(abs(low), abs(high)) >= needed_px * doubt
                and count >= _PERSIST_LOOKS
                and self.seen_s - then_s >= _PERSIST_S * doubt
                and math.dist(now.center, then.center) >= _STRAIGHTNESS * gone_px
                and self._alike(now, then)
            ):
                return True
        return False


class MotionFinder:
    """For one spell of a camera at rest. With no zones, the whole picture is one."""

    def __init__(self, image: Image, time_s: float, zones: Sequence[Zone] = ()) -> None:
        self.shape = image.shape
        height, width = image.shape[:2]
        self._zones = [
            Box(x * width, y * height, w * width, h * height) for x, y, w, h in zones or [(0, 0, 1, 1)]
        ]
        self._least_px = _TRAVEL_SHARE * max(width, height)
        self._largest_px2 = _LARGEST_SHARE * width * height
        self._foreground = Foreground(image, time_s)
        self._trails: list[_Trail] = []
        self._began_s = self._looked_s = time_s

    def find(self, image: Image, time_s: float) -> Box | None:
        """The largest thing that travels and has its middle in a zone. It is watched outside them too."""
        if time_s - self._looked_s < _LOOK_EVERY_S:
            return None
        self._looked_s = time_s
        blobs = self._foreground.blobs(image, time_s)
        if sum(blob.box.area for blob in blobs) > self._largest_px2:
            self._foreground, self._trails, self._began_s = Foreground(image, time_s), [], time_s
            return None
        seen = self._link(blobs, time_s)
        if time_s - self._began_s < _LEARN_S:
            return None
        return next((t.box for t in seen if t.has_travelled and self._in_zone(t.box)), None)

    def _link(self, blobs: list[Blob], time_s: float) -> list[_Trail]:
        """Give each blob to the trail that it fits best, or to a new one."""
        waiting = [trail for trail in self._trails if time_s - trail.seen_s <= _GAP_S]
        seen = []
        for blob in blobs:
            mismatches = [trail.mismatch(blob.box, time_s) for trail in waiting]
            if mismatches and min(mismatches) <= 1:
                seen.append(waiting.pop(mismatches.index(min(mismatches))))
                seen[-1].add(blob, time_s)
            else:
                seen.append(_Trail(blob, time_s, self._least_px))
        self._trails = (seen + waiting)[:MOST_BLOBS]
        return seen

    def _in_zone(self, box: Box) -> bool:
        x, y = box.center
        return any(zone.x <= x <= zone.x + zone.w and zone.y <= y <= zone.y + zone.h for zone in self._zones)
