"""What a tap sees: each topic's rate, size, age and drops, and the time a frame spends on each hop."""

from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field
from statistics import fmean, median

from pantrack.actors.messages import Command, Detection, Estimate, Frame, Written
from pantrack.actors.runtime.codec import Envelope

# Each hop ends when its message is sent, and began when the one before it was.
HOPS: dict[type, str] = {
    Frame: "camera",
    Detection: "detector",
    Estimate: "predictor",
    Command: "controller",
    Written: "ptu",
}
VIDEO, WHOLE = "exposure to capture", "capture to serial write"
_OPEN_FRAMES = 64


@dataclass
class _Topic:
    run: int
    seq: int
    dropped: int = 0
    sizes_bytes: list[int] = field(default_factory=list)
    ages_s: list[float] = field(default_factory=list)


class Traffic:
    def __init__(self, now_s: float) -> None:
        self._since_s = now_s
        self._topics: dict[str, _Topic] = {}
        self._sent_s: OrderedDict[tuple[int, float], dict[type, float]] = OrderedDict()  # by frame
        self.hops_s: defaultdict[str, list[float]] = defaultdict(list)

    def take(self, envelope: Envelope, now_s: float) -> None:
        topic = self._topics.setdefault(envelope.topic, _Topic(envelope.run, envelope.seq - 1))
        topic.dropped += max(envelope.seq - topic.seq - 1, 0) if envelope.run == topic.run else 0
        topic.run, topic.seq = envelope.run, envelope.seq
        message = envelope.message
        topic.sizes_bytes.append(envelope.size_bytes)
        of_a_frame = type(message) in HOPS and message.frame_id is not None
        topic.ages_s.append(now_s - (message.capture_s if of_a_frame else envelope.sent_s))
        if of_a_frame:
            self._time_hop(envelope)

    def _time_hop(self, envelope: Envelope) -> None:
        message = envelope.message
        sent_s = self._sent_s.setdefault((message.frame_id, message.capture_s), {})
        sent_s[type(message)] = message.written_s if isinstance(message, Written) else envelope.sent_s
        if isinstance(message, Estimate):
            self.hops_s[VIDEO].append(message.delay_s)
        if len(self._sent_s) > _OPEN_FRAMES:
            self._close_oldest()

    def _close_oldest(self) -> None:
        (_, capture_s), sent_s = self._sent_s.popitem(last=False)
        began_s = capture_s
        for kind, name in HOPS.items():
            if kind in sent_s:
                self.hops_s[name].append(sent_s[kind] - began_s)
                began_s = sent_s[kind]
        if Written in sent_s:
            self.hops_s[WHOLE].append(began_s - capture_s)

    def close_frames(self) -> None:
        """Bring `hops_s` up to date."""
        while len(self._sent_s) > 2:  # the newest may still be on their way
            self._close_oldest()

    def report(self, now_s: float) -> dict[str, dict[str, dict[str, float]]]:
        """The figures since the last report. Drops are counted from the start."""
        self.close_frames()
        span_s, self._since_s = now_s - self._since_s, now_s
        topics = {}
        for name, topic in sorted(self._topics.items()):
            topics[name] = {
                "rate_hz": len(topic.ages_s) / span_s,
                "size_bytes": fmean(topic.sizes_bytes or [0]),
                "age_ms": 1000 * median(topic.ages_s or [0]),
                "dropped": topic.dropped,
            }
            topic.sizes_bytes, topic.ages_s = [], []
        hops = {
            name: {"median_ms": 1000 * median(times_s), "max_ms": 1000 * max(times_s)}
            for name in (VIDEO, *HOPS.values(), WHOLE)
            if (times_s := self.hops_s.pop(name, []))
        }
        return {"topics": topics, "hops": hops}
