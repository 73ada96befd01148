"""Bring a FLIR unit from any state to rest in a known mode, and learn what it can do."""

from collections.abc import Generator

from pantrack.algorithms.control.abilities import AxisAbilities

LETTERS = "PTZ"  # of pan, tilt and the loopback head's lens
SIGNS = (-1, 1, 1)  # the unit's positive pan is to the left
MODES = ("ED", "FT", "CI", "I", "H")  # no echo, terse, independent, act at once, halt
FIGURES = "RLUABNX"  # resolution, least and top speed, acceleration, base speed, least and greatest position
STILL_S = 0.05  # equal reads this far apart show rest even at the least speed

Facts = dict[str, float]  # the number that each query returned
Dialogue = Generator[str, tuple[float, float], Facts]  # yields commands; is sent each reply's number and time


def handshake(letters: str, known: Facts) -> Dialogue:
    """The protocol has no checksum, so figures are trusted once they have come twice, or match `known`."""
    for command in MODES:
        _ = yield command
    queries = [letter + figure for letter in letters for figure in (FIGURES if letter in "PT" else "X")]
    while True:
        facts = {}
        for query in queries:
            facts[query], now_s = yield query
        if facts.items() <= known.items():
            break
        known = facts
    for letter in letters:
        facts[f"{letter}S"], now_s = yield f"{letter}S"
    rested, since_s = None, now_s
    while now_s < since_s + STILL_S:
        for letter in letters:
            facts[f"{letter}P"], now_s = yield f"{letter}P"
        if facts != rested:
            rested, since_s = dict(facts), now_s
    return facts


def axis_abilities(facts: Facts, axis: int) -> AxisAbilities | None:
    """None if no real axis has such figures."""
    resolution, least, top, accel, base, first, last = (facts[LETTERS[axis] + figure] for figure in FIGURES)
    least = max(least, 1)
    if not (resolution > 0 and least <= top and accel > 0 and base >= 0 and first <= last):
        return None
    step = resolution / 3600
    low, high = sorted(SIGNS[axis] * end * step for end in (first, last))
    return AxisAbilities(step, least * step, top * step, accel * step, base * step, (low, high))
