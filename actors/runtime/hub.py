"""One process's subscriptions: each message is received and checked once, however many here want it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import zmq

from pantrack.actors.messages import Frame, Message
from pantrack.actors.runtime.codec import Envelope, Stamp, decode, wire_topic
from pantrack.actors.runtime.sockets import FRAME_QUEUE, QUEUE, Channel, Reader, Sockets
from pantrack.actors.runtime.topics import TOPICS
from pantrack.actors.runtime.turns import Turns


@dataclass(frozen=True, eq=False)
class Listener:
    take: Callable[[Envelope], None]
    reject: Callable[[], None]


class Hub:
    def __init__(self, sockets: Sockets) -> None:
        self.sockets = sockets
        self.turns = Turns()
        self._listeners: dict[bytes, tuple[Listener, ...]] = defaultdict(tuple)
        self._readers: dict[tuple[Channel, bool], Reader] = {}
        self._routes: dict[tuple[str, Channel], Reader] = {}

    @contextmanager
    def listen(self, kinds: Iterable[type], listener: Listener) -> Iterator[None]:
        wanted = [
            (wire_topic(kind, sender).encode(), self._route(sender, "frames" if kind is Frame else "out"))
            for kind in dict.fromkeys(kinds)
            for sender in TOPICS[kind].senders
        ]
        for topic, reader in wanted:
            self._listeners[topic] += (listener,)
            if reader:
                reader.set(zmq.SUBSCRIBE, topic)  # ZeroMQ counts them
        try:
            yield
        finally:
            for topic, reader in wanted:
                self._listeners[topic] = tuple(other for other in self._listeners[topic] if other != listener)
                if reader and not reader.socket.closed:
                    reader.set(zmq.UNSUBSCRIBE, topic)

    def deliver(self, parts: Sequence[Any]) -> None:
        if listeners := self._listeners.get(bytes(parts[0])):
            try:
                envelope = decode(parts)
            except ValueError:
                for listener in listeners:
                    listener.reject()
            else:
                for listener in listeners:
                    listener.take(envelope)

    def share(self, message: Message, sender: str, stamp: Stamp) -> None:
        """Hand one of this process's own messages over as it is, as the virtual runner does."""
        topic = wire_topic(type(message), sender)
        if listeners := self._listeners.get(topic.encode()):
            envelope = Envelope(message, topic, sender, *stamp)
            for listener in listeners:
                listener.take(envelope)

    def close(self) -> None:
        for reader in self._readers.values():
            reader.close()
        self.sockets.close()

    def _route(self, sender: str, channel: Channel) -> Reader | None:
        if sender in self.sockets.inside:
            return None
        if (sender, channel) not in self._routes:
            key = channel, self.sockets.is_remote(sender)  # CURVE, once set, holds for the whole socket
            if key not in self._readers:
                socket = self.sockets.open(zmq.SUB, FRAME_QUEUE if channel == "frames" else QUEUE)
                self._readers[key] = Reader(socket, self.deliver)
            self.sockets.connect(self._readers[key].socket, sender, channel)
            self._routes[sender, channel] = self._readers[key]
        return self._routes[sender, channel]
