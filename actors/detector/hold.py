"""Keeping the tracker on its subject: it looks where the predictor says, and is fetched back if it strays."""

from bisect import bisect

from pantrack.actors.messages import Frame, Hint
from pantrack.algorithms.boxes import Box
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.base import SearchHint, Tracker, TrackResult
from pantrack.algorithms.trackers.second_look import SecondLook

_HINT_GRACE_S = 0.2  # past a hint's end its last point still beats a guess, for this long
_RETURN_SIGMA_PX = 1.0


class Hold:
    """One for each subject."""

    def __init__(self) -> None:
        self.returned_s: float | None = None
        self._returned_id = 0
        self._zoom: float | None = None
        self._second_look = SecondLook()

    def track(self, tracker: Tracker, frame: Frame, hint: Hint | None) -> TrackResult:
        # A hint from before a return points at what the tracker had strayed to.
        if (
            not hint
            or hint.frame_id < self._returned_id
            or frame.capture_s > hint.capture_s[-1] + _HINT_GRACE_S
        ):
            return tracker.locate(frame.image)

        before, after, share = _between(hint.capture_s, frame.capture_s)

        def now(path: tuple[float, ...]) -> float:
            return path[before] + share * (path[after] - path[before])

        zoom = now(hint.zoom)
        scale_change, self._zoom = zoom / (self._zoom or zoom), zoom
        search = SearchHint((now(hint.x_px), now(hint.y_px)), now(hint.sigma_px), scale_change, measured=True)
        result = tracker.locate(frame.image, search)
        if not result.found:
            return result
        if old := hint.old_path:
            path_px = now(old.x_px), now(old.y_px)
            subject = self._second_look.find(
                frame.image, frame.capture_s, zoom, result.box.center, path_px, old.left_s
            )
            if subject and (fetched := _fetch_back(tracker, frame.image, result.box, subject)):
                self.returned_s, self._returned_id, result = frame.capture_s, frame.frame_id, fetched
                self._second_look.forget_since(old.left_s)
        self._second_look.remember(frame.image, frame.capture_s, zoom, result.box)
        return result


def _between(times_s: tuple[float, ...], time_s: float) -> tuple[int, int, float]:
    """The places of the times on either side, and how far it is from one to the other."""
    after = bisect(times_s, time_s)
    if after in (0, len(times_s)):
        return (end := max(after - 1, 0)), end, 0.0
    return after - 1, after, (time_s - times_s[after - 1]) / (times_s[after] - times_s[after - 1])


def _fetch_back(tracker: Tracker, image: Image, stray: Box, subject: Box) -> TrackResult | None:
    """The tracker has the last word. By now it may like the stray better, so that is painted out."""
    painted = image.copy()
    painted[stray.slices] = image[stray.scaled(2).slices].mean((0, 1))
    painted[subject.slices] = image[subject.slices]
    result = tracker.update(painted, SearchHint(subject.center, _RETURN_SIGMA_PX, measured=True))
    arrived = result.box.overlap(subject).area > result.box.overlap(stray).area
    return result if result.found and arrived else None
