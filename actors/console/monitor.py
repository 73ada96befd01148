"""The newest of everything on the bus, as the state that the page and the API show."""

import asyncio
import statistics
import time
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from pantrack.actors.console.advice import advise
from pantrack.actors.console.demand import OnDemand
from pantrack.actors.messages import Detection, Estimate, HeadStatus, Health, Notice, Pose, Status, Written
from pantrack.actors.runtime.client import BusClient
from pantrack.actors.runtime.codec import Envelope
from pantrack.actors.runtime.settings import MEMBERS
from pantrack.actors.runtime.validation import plain
from pantrack.algorithms.control import SHOTS
from pantrack.algorithms.trackers import TRACKERS
from pantrack.drivers.passwords import hide_passwords

Kind = TypeVar("Kind")

STALE_S = 2.5  # every stream repeats well within this, so what is older is no longer true
_SETTLE_S = 0.5
_SILENT = "it has stopped answering: if it does not come back by itself, see the terminal or the log"


class Monitor:
    def __init__(self, client: BusClient) -> None:
        self._client = client
        self._newest: dict[type, tuple[Any, float]] = {}  # each with the time it arrived
        self._health: dict[str, tuple[Health, float]] = {}
        self._notices: deque[dict[str, Any]] = deque(maxlen=5)
        self._latencies_s: deque[float] = deque(maxlen=30)
        self._arrived = asyncio.Event()
        self.watching = OnDemand(self._listen_closely)

    def listen(self) -> AbstractContextManager[None]:
        """Follow the slow streams. Those at frame rate are followed only inside `watching()`."""
        return self._client.listen((Status, HeadStatus, Health, Notice), self._take)

    async def settle(self) -> None:
        """Give a subscription that has only just begun a moment to hear from everyone."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_SETTLE_S):
                while not self._complete():
                    self._arrived.clear()
                    await self._arrived.wait()

    def newest(self, kind: type[Kind]) -> Kind | None:
        message, arrived_s = self._newest.get(kind, (None, 0.0))
        return message if time.monotonic() - arrived_s < STALE_S else None

    def state(self) -> dict[str, Any]:
        now_s = time.monotonic()
        status, head, detection = self.newest(Status), self.newest(HeadStatus), self.newest(Detection)
        estimate = self.newest(Estimate)
        if estimate and not (detection and detection.subject_id == estimate.subject_id):
            estimate = None
        health = {
            actor: beat if now_s - arrived_s < STALE_S else replace(beat, fault=_SILENT)
            for actor, (beat, arrived_s) in sorted(
                self._health.items(), key=lambda item: MEMBERS.index(item[0])
            )
        }
        faults = {actor: beat.fault for actor, beat in health.items() if beat.fault}
        return {
            "time_s": now_s,
            "advice": plain(advise(status, head, detection, estimate, faults)),
            "status": plain(status),
            "head": plain(head),
            "pose": plain(self.newest(Pose)),
            "detection": plain(detection),
            "estimate": plain(estimate),
            "latency_ms": 1000 * statistics.median(self._latencies_s) if self.newest(Written) else None,
            "health": {actor: plain(beat) for actor, beat in health.items()},
            "notices": list(self._notices),
            "trackers": list(TRACKERS.paths),
            "shots": list(SHOTS.paths),
        }

    @contextmanager
    def _listen_closely(self) -> Iterator[None]:
        kinds = (Pose, Detection, Estimate, Written)
        for kind in kinds:
            self._newest.pop(kind, None)
        self._latencies_s.clear()
        with self._client.listen(kinds, self._take):
            yield

    def _complete(self) -> bool:
        detection = self.newest(Detection)
        needed = [Status, HeadStatus, Pose, Estimate if detection and detection.subject_id else Detection]
        return all(map(self.newest, needed))

    def _take(self, envelope: Envelope) -> None:
        message, now_s = envelope.message, time.monotonic()
        match message:
            case Health():
                self._health[envelope.sender] = replace(message, fault=hide_passwords(message.fault)), now_s
            case Notice():
                self._notices.append(plain(message) | {"text": hide_passwords(message.text), "time_s": now_s})
            case Written():
                self._latencies_s.append(message.written_s - message.capture_s)
        self._newest[type(message)] = message, now_s
        self._arrived.set()
