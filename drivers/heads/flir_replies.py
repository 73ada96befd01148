"""Split what a FLIR unit sends into replies, in any echo and feedback mode."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

MAX_LINE_BYTES = 256  # the longest real line, the version, has about 100

# A limit hit has no line end of its own, and may fall inside a reply. An error has a space after its "!".
_UNASKED = re.compile(rb"!([PTD])|[#$][PT]")
_LINE_END = re.compile(rb"[\r\n]")
_REPLY = re.compile(rb" *(?:[A-Z]{1,3}-?\d* +)?(?:\*|(!) )([ -~]*)")  # after the echo, if there is one
_NUMBER = re.compile(rb"(?<!\S)-?\d{1,9}(?:\.\d{1,9})?(?!\S)")


@dataclass(frozen=True, slots=True)
class Reply:
    kind: Literal["ok", "refused", "limit", "garbage"]
    text: str = ""  # for a limit hit, the axis's letter
    value: float | None = None


class ReplyParser:
    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[Reply]:
        data = self._partial + data
        replies = [Reply("limit", code.decode()) for code in _UNASKED.findall(data) if code in (b"P", b"T")]
        *lines, self._partial = _LINE_END.split(_UNASKED.sub(b"", data))
        replies += [_parse(line) for line in lines if line.strip(b" ")]
        if len(self._partial) > MAX_LINE_BYTES:
            self._partial = b""
            replies.append(Reply("garbage"))
        return replies


@lru_cache(maxsize=8)  # nearly every reply is the same star
def _parse(line: bytes) -> Reply:
    match = _REPLY.fullmatch(line) if len(line) <= MAX_LINE_BYTES else None
    if not match:
        return Reply("garbage")
    text = match[2].strip().decode()
    if match[1]:
        return Reply("refused", text)
    numbers = _NUMBER.findall(match[2])
    return Reply("ok", text, float(numbers[0]) if len(numbers) == 1 else None)
