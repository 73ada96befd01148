"""Drive actors in virtual time: deterministic, and as fast as they can compute."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Mapping

from pantrack.actors.base import Actor
from pantrack.actors.events import Event, Tick

Observer = Callable[[Event, float], None]

_TICK = Tick()


class VirtualRunner:
    """Simulated devices are actors here too, so every event goes to whoever lists it as an input.

    `latency_s` stands for computing and transport: how long each kind of event takes to arrive.
    """

    def __init__(
        self,
        actors: Iterable[Actor],
        latency_s: Mapping[type[Event], float] | None = None,
        start_s: float = 0.0,
    ) -> None:
        self.actors = list(actors)
        self.latency_s = dict(latency_s or {})
        self.now_s = start_s
        self.observers: list[Observer] = []  # each is shown every event as it is sent
        self._in_flight: list[tuple[float, int, Event]] = []
        self._order = itertools.count()

    def send(self, event: Event) -> None:
        """Deliver an event now. If it is a request and is refused, the UserError comes out here."""
        self._show(event)
        self._deliver(event)

    def run_for(self, seconds: float) -> None:
        end_s = self.now_s + seconds
        while True:
            sleeper = min(self.actors, key=lambda actor: actor.wake_s)
            arrives_s = self._in_flight[0][0] if self._in_flight else math.inf
            next_s = min(arrives_s, sleeper.wake_s)
            if next_s > end_s:
                self.now_s = end_s
                return
            self.now_s = max(self.now_s, next_s)
            if arrives_s <= self.now_s:
                self._deliver(heapq.heappop(self._in_flight)[2])
            else:
                self._step(sleeper, _TICK)
                if sleeper.wake_s <= self.now_s:
                    raise RuntimeError(f"{sleeper.name} did not move its wake time on")

    def _deliver(self, event: Event) -> None:
        kind = type(event)
        for actor in self.actors:
            if kind in actor.inputs:
                self._step(actor, event)

    def _step(self, actor: Actor, event: Event) -> None:
        for output in actor.handle(event, self.now_s):
            self._show(output)
            arrives_s = self.now_s + self.latency_s.get(type(output), 0.0)
            heapq.heappush(self._in_flight, (arrives_s, next(self._order), output))

    def _show(self, event: Event) -> None:
        for observer in self.observers:
            observer(event, self.now_s)
