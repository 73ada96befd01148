"""Feeding a recording through the actors again, step for step.

The predictor and the controller name every input they handled and the time they were given, so a replay
makes exactly the same calls. The head does not answer: poses stay as recorded, whatever is commanded.
"""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import msgpack
from cattrs import BaseValidationError

from pantrack.actors.base import Actor
from pantrack.actors.events import Event, Shutdown, Tick
from pantrack.actors.messages import Command, Detection, Estimate, Hint, Status
from pantrack.actors.recording.file import Picture
from pantrack.actors.requests import SetShot
from pantrack.actors.runtime.codec import TICK, Envelope, Step
from pantrack.actors.runtime.topics import Snapshot
from pantrack.assembly import ACTORS
from pantrack.config import Config
from pantrack.evaluation.replay.differences import Differences
from pantrack.evaluation.replay.retracking import Retracker

# An actor is replayed this far behind the reading, by when the inputs that it names have been read too.
_LAGS_S = {"predictor": 2.0, "controller": 3.0}
_OUTPUTS = {"predictor": (Estimate, Hint), "controller": (Command, Status)}
_KEPT_INPUTS = 8000  # over ten seconds of a busy bus
_LOCAL_EVENTS: dict[str, Event] = {TICK: Tick(), "shutdown": Shutdown()}


@dataclass
class _Track:
    """One actor's place in the recording."""

    waiting: deque[tuple[float, Envelope]]
    actor: Actor | None = None  # None until a snapshot, and again after a gap
    run: int = 0
    step_count: int = 0
    unmatched: list[Event] | None = None  # the last step's outputs that the recording has yet to show


class Replay:
    def __init__(self, config: Config, retrack: bool = False, restyle: bool = False) -> None:
        """`retrack` runs the config's tracker on the frames; `restyle` swaps in its law and shot at once."""
        self.differences = Differences()
        self.steps = self.gaps = 0
        self.foreign_state = False  # a snapshot did not fit this version's actors
        self.retracker = Retracker(config) if retrack else None
        self._config, self._restyle = config, restyle
        self._tracks = {name: _Track(deque()) for name in _LAGS_S}
        self._inputs: OrderedDict[object, Event] = OrderedDict()
        self._time_s = 0.0

    def play(self, recording: Iterable[tuple[float, Envelope]], advance: Callable[[], None]) -> None:
        for time_s, envelope in recording:
            if isinstance(envelope.message, Picture):
                if self.retracker:
                    self.retracker.keep(envelope.message)
            elif not isinstance(envelope.message, Snapshot):
                self._remember((envelope.topic, envelope.run, envelope.seq), envelope.message)
            if envelope.sender in self._tracks:
                self._tracks[envelope.sender].waiting.append((time_s, envelope))
                self._catch_up(time_s)
                advance()
        self._catch_up(float("inf"))

    def _remember(self, key: object, message: Event) -> None:
        self._inputs[key] = message
        if len(self._inputs) > _KEPT_INPUTS:
            self._inputs.popitem(last=False)

    def _catch_up(self, read_s: float) -> None:
        for name, track in self._tracks.items():
            while track.waiting and track.waiting[0][0] <= read_s - _LAGS_S[name]:
                self._time_s, envelope = track.waiting.popleft()
                self._follow(name, track, envelope)

    def _follow(self, name: str, track: _Track, envelope: Envelope) -> None:
        message = envelope.message
        in_step = (envelope.run, envelope.step_count - len(envelope.steps)) == (track.run, track.step_count)
        if track.actor and not (in_step and all(self._step(name, track, step) for step in envelope.steps)):
            track.actor, track.unmatched = None, None
            self.gaps += 1
        track.run, track.step_count = envelope.run, envelope.step_count
        if track.actor is None and isinstance(message, Snapshot):
            track.actor = self._restored(name, message)
        elif track.unmatched is not None and isinstance(message, _OUTPUTS[name]):
            twin = next((output for output in track.unmatched if type(output) is type(message)), None)
            if twin:
                track.unmatched.remove(twin)
            self.differences.compare(self._time_s, message, twin)

    def _step(self, name: str, track: _Track, step: Step) -> bool:
        """False if the recording lacks the input."""
        event = _LOCAL_EVENTS.get(step.topic) or self._inputs.get(step[:3])
        if event is None or track.actor is None:
            return False
        for extra in track.unmatched or ():
            self.differences.compare(self._time_s, None, extra)
        if isinstance(event, Detection) and name == "predictor" and self.retracker:
            recorded, event = event, self.retracker.detect(event)
            self.differences.compare(self._time_s, recorded, event)
        elif isinstance(event, Estimate):
            event = self._inputs.get((Estimate, event.frame_id), event)
        outputs = track.actor.handle(event, step.now_s)
        track.unmatched = [output for output in outputs if isinstance(output, _OUTPUTS[name])]
        for output in outputs:
            if isinstance(output, Estimate):
                self._remember((Estimate, output.frame_id), output)
            elif isinstance(output, Hint) and self.retracker:
                self.retracker.hint(output)
        self.steps += 1
        return True

    def _restored(self, name: str, snapshot: Snapshot) -> Actor:
        actor = ACTORS[name](self._config)
        try:
            state, actor.wake_s = msgpack.unpackb(snapshot.state)
            actor.restore(state)
        except (BaseValidationError, ValueError, TypeError, KeyError):  # the inputs can still be played
            self.foreign_state = True
        if self._restyle and SetShot in actor.inputs:
            actor.handle(SetShot(self._config.control.shot), 0.0)
        return actor
