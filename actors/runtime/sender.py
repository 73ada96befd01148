"""A member's two ways out: each message at once to its subscribers, and all of them later, as a log."""

import zmq

from pantrack.actors.messages import Health, Message, Notice
from pantrack.actors.runtime.codec import Stamp, encode, encode_log, wire_topic
from pantrack.actors.runtime.sockets import Outlet, Sockets

MAX_LOG = 256  # messages in one batch


class Sender:
    """Each send wakes two threads of ZeroMQ's, which costs more than most actors' steps.

    The recorder's ring wants every message but is in no hurry, so it gets a batch with each heartbeat.
    """

    def __init__(self, name: str, sockets: Sockets) -> None:
        self._name = name
        self._out = Outlet(sockets.serve(zmq.XPUB, name, "out"))
        self._log = Outlet(sockets.serve(zmq.XPUB, name, "log"))
        self._unlogged: list[tuple[Message, Stamp]] = []

    def send(self, message: Message, stamp: Stamp) -> None:
        if wire_topic(type(message), self._name).encode().startswith(self._out.prefixes):
            self._out.send(encode(message, self._name, stamp))
        self._unlogged.append((message, stamp))
        if type(message) in (Health, Notice) or len(self._unlogged) >= MAX_LOG:
            self._send_log()

    def close(self) -> None:
        self._send_log()
        self._out.close()
        self._log.close()

    def _send_log(self) -> None:
        if self._log.prefixes and self._unlogged:
            self._log.send([encode_log(self._unlogged, self._name)])
        self._unlogged.clear()
