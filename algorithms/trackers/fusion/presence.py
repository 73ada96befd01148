"""Judging a match against what this subject's matches are usually worth."""

import math

import numpy as np

from pantrack.algorithms.kalman import Floats
from pantrack.algorithms.trackers.fusion.appearance import Match

_UNSEEN_SHARE = 0.8  # a new frame matches less well than the one learnt from
_FAINTEST = 0.08  # so that noise never looks usual
_RATE, _SLOW_RATE = 0.045, 0.015
_CAUTION, _EAGERNESS, _ORDINARY_RESPONSE = 1.1, 0.92, 0.4

# Shares of the usual response.
CREDIBLE = 0.4  # a weaker match is not even followed, or what hides the subject would be learnt
_BACK, _SHAPE_BACK = 0.5, 0.55  # higher, so that the verdict does not flicker
_DOUBT, _SHAPE_DOUBT = 0.57, 0.32
SURE = 0.75
_RECOGNIZED = 0.58
_SHAPE_RECOGNIZED = 0.47  # colour alone is too common to go by
_WELL_KNOWN, _WELL_KNOWN_RESPONSE = 0.85, 0.25  # the second is absolute
_GLIMPSE = 0.8  # of what recognition takes, for a place to earn a second look

BRIEF_FRAMES = 10  # after a longer absence, the subject must be recognized wherever it turns up
_MARGIN = 1.7  # how much more familiar another place must be than the one in hand
_IMPOSTOR_MARGIN, _IMPOSTOR_FADE = 1.15, 0.97
_HIGHEST_BAR = 0.88  # of the usual familiarity; the subject itself must be able to pass


class Presence:
    def __init__(self, first: Match) -> None:
        self._strength = self._familiarity = max(_UNSEEN_SHARE * first.strength, _FAINTEST)
        self.usual_response = self._lasting = max(_UNSEEN_SHARE * first.recent, _FAINTEST)
        self._impostor = 0.0  # the familiarity of the best thing known not to be the subject
        self._frames = 0

    def confidence(self, match: Match) -> float:
        """1 on an ordinary frame, and near 0 on background."""
        return min(max(match.strength / self._strength, 0.0), 1.0)

    def confidence_at(self, match: Match, centers: Floats) -> Floats:
        return np.clip(match.strength_at(centers) / self._strength, 0, 1)

    def pace(self, match: Match) -> float:
        """How fast to learn from a match: slowly if it is doubtful, and fast if the filters are behind."""
        novelty = min(max(1 - match.recent / _ORDINARY_RESPONSE, -1), 1)
        return float(self.confidence(match) ** _CAUTION * math.exp(_EAGERNESS * novelty))

    def knows_well(self, match: Match) -> bool:
        return match.recent > max(_WELL_KNOWN * self.usual_response, _WELL_KNOWN_RESPONSE)

    def is_unmistakable(self, match: Match) -> bool:
        return match.lasting > max(_WELL_KNOWN * self._lasting, _WELL_KNOWN_RESPONSE)

    def believes(self, match: Match, frames_lost: int) -> bool:
        if frames_lost > BRIEF_FRAMES:
            return self._recognizes(match, 0.9)
        if frames_lost:
            return self.confidence(match) > _BACK and match.lasting > _SHAPE_BACK * self._lasting
        return self.confidence(match) > CREDIBLE

    def doubts(self, match: Match) -> bool:
        weakest = min(self.confidence(match), match.familiarity / self._familiarity)
        return weakest < _DOUBT or match.lasting < _SHAPE_DOUBT * self._lasting

    def prefers(self, there: Match, here: Match | None, *, confirming: bool) -> bool:
        """Whether the long memory knows `there` well, and much better than `here`."""
        better = here is None or there.familiarity > _MARGIN * here.familiarity
        return better and self._recognizes(there, 1 if confirming else _GLIMPSE)

    def note_impostor(self, match: Match) -> None:
        self._impostor = max(self._impostor * _IMPOSTOR_FADE, match.familiarity)

    def learn(self, match: Match) -> None:
        self._frames += 1
        evenly = 1 / (self._frames + 2)
        if self.confidence(match) > SURE:
            rate = max(_SLOW_RATE, evenly)
            self._familiarity += rate * (max(match.familiarity, _FAINTEST) - self._familiarity)
            self._lasting += rate * (max(match.lasting, _FAINTEST) - self._lasting)
        rate = max(_RATE, evenly)
        self._strength += rate * (max(match.strength, _FAINTEST) - self._strength)
        self.usual_response += rate * (max(match.recent, _FAINTEST) - self.usual_response)

    def _recognizes(self, match: Match, leniency: float) -> bool:
        beyond_impostors = min(_IMPOSTOR_MARGIN * self._impostor, _HIGHEST_BAR * self._familiarity)
        return (
            match.familiarity > leniency * max(_RECOGNIZED * self._familiarity, beyond_impostors)
            and match.lasting > leniency * _SHAPE_RECOGNIZED * self._lasting
        )
