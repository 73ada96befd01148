"""When a network camera's frames were taken, and which of them have been lying in a queue."""

import math
import statistics
from collections import deque

_CLOCK_WINDOW_S = 3.0
_WAITED_S = 0.002  # a frame that we had to wait for was probably not in a queue
_STALE_S = 0.1  # a queued frame with a time of its own is still worth having until it is this old
_STALL_PERIODS = 3  # a longer gap leaves a queue behind it,
_TIMED_STALL_S = 1.0  # though a camera's own clock sees through gaps up to this
_CALM_FRAMES, _CALM_PERIODS = (
    2,
    0.8,
)  # the queue is gone after so many waits in a row, at about the usual pace
_CALM_WAITS = 25  # or after so many at any pace, since a camera's rate can change


class StreamClock:
    """Puts a camera's own frame times on our clock.

    The network and the encoder only ever add delay, so the quickest recent frame shows the offset.
    """

    def __init__(self) -> None:
        self._quickest: deque[tuple[float, float]] = deque()  # arrival and offset, both rising
        self._stream_s = -math.inf

    def capture_s(self, stream_s: float, arrived_s: float) -> float:
        quickest, offset_s = self._quickest, arrived_s - stream_s
        if stream_s <= self._stream_s:  # the camera's clock was set back, or it has none
            quickest.clear()
        self._stream_s = stream_s
        while quickest and quickest[-1][1] >= offset_s:
            quickest.pop()
        quickest.append((arrived_s, offset_s))
        while quickest[0][0] < arrived_s - _CLOCK_WINDOW_S:
            quickest.popleft()
        return stream_s + quickest[0][1]


class StreamTiming:
    """`timed` says that the stream carries the camera's own frame times."""

    def __init__(self, timed: bool, opened_s: float) -> None:
        self.waited_at_s = opened_s  # the last time that there was no frame to be had at once
        self._clock = StreamClock() if timed else None
        self._periods_s: deque[float] = deque(maxlen=15)
        self._arrived_s = opened_s
        self._waits = 0  # in a row
        self._calm_frames = 0  # opening leaves a queue, just as a stall does

    def capture_s(self, arrived_s: float, idle_s: float, stream_s: float) -> float | None:
        """A frame's capture time, or None if it is stale. `idle_s` is how long we waited for it."""
        gap_s, self._arrived_s = arrived_s - self._arrived_s, arrived_s
        period_s = statistics.median(self._periods_s) if self._periods_s else 0.0
        capture_s = self._clock.capture_s(stream_s, arrived_s) if self._clock else arrived_s
        if waited := idle_s > _WAITED_S:
            self.waited_at_s = arrived_s
            if (
                self._calm_frames >= _CALM_FRAMES or gap_s > period_s > 0
            ):  # a queue's pace is not the camera's
                self._periods_s.append(gap_s)

        if period_s and gap_s > max(_STALL_PERIODS * period_s, _TIMED_STALL_S if self._clock else 0.0):
            self._calm_frames = self._waits = 0
        elif self._calm_frames < _CALM_FRAMES:
            self._waits = self._waits + 1 if waited else 0
            paced = gap_s >= _CALM_PERIODS * period_s or self._waits >= _CALM_WAITS
            self._calm_frames = self._calm_frames + 1 if waited and paced else 0
        fresh = waited or (self._clock is not None and arrived_s - capture_s < _STALE_S)
        return capture_s if fresh and self._calm_frames >= _CALM_FRAMES else None
