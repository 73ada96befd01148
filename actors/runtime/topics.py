"""The one table of who sends what. On the wire a topic is `name/sender`, such as `pose/ptu`."""

import re
from dataclasses import dataclass

from pantrack.actors import messages, requests
from pantrack.actors.messages import Message
from pantrack.actors.requests import Request
from pantrack.actors.runtime.settings import MEMBERS

REPLAYED = ("predictor", "controller")  # they tell the bus enough for their outputs to be reproduced exactly


@dataclass(frozen=True, slots=True)
class Snapshot(Message):
    """A replayed actor's state, after the steps that its envelope counts."""

    state: bytes  # msgpack of [Actor.snapshot(), Actor.wake_s]


@dataclass(frozen=True)
class Topic:
    kind: type[Message]
    senders: tuple[str, ...]
    depth: int = 1  # how many wait for a busy reader; beyond that the oldest is dropped

    @property
    def name(self) -> str:
        return re.sub(r"(?<=.)([A-Z])", r"_\1", self.kind.__name__).lower()


_STREAMS = (
    Topic(messages.Frame, ("camera",)),
    Topic(messages.Detection, ("detector",)),
    Topic(messages.Flow, ("detector",)),
    Topic(messages.Hint, ("predictor",)),
    Topic(messages.Estimate, ("predictor",)),
    Topic(messages.Command, ("controller",)),
    Topic(messages.Status, ("controller",)),
    Topic(messages.Pose, ("ptu",), depth=64),  # samples of a path, so each one counts
    Topic(messages.HeadStatus, ("ptu",)),
    Topic(messages.Written, ("ptu",)),
    Topic(messages.Truth, ("loopback",), depth=64),
    Topic(messages.Notice, MEMBERS, depth=32),
    Topic(messages.Health, MEMBERS),
    Topic(Snapshot, REPLAYED),
)
# An owner republishes each request that it has carried out.
_REQUESTS = {
    kind: Topic(kind, (kind.owner,), depth=32)
    for kind in vars(requests).values()
    if isinstance(kind, type) and issubclass(kind, Request) and kind is not Request
}

TOPICS: dict[type, Topic] = {topic.kind: topic for topic in (*_STREAMS, *_REQUESTS.values())}
REQUESTS: dict[str, type[Request]] = {topic.name: kind for kind, topic in _REQUESTS.items()}
