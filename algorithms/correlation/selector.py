"""BCFNC: a 2-20-1 network that says whether direct or FFT correlation will be quicker (eq. 9-12)."""

import json
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pantrack.algorithms.correlation.metrics import Plane, standard_direct, standard_fft
from pantrack.algorithms.kalman import Floats
from pantrack.errors import UserError

FORMAT_VERSION = 1
HIDDEN_NEURONS = 20
LARGEST_SIDE_PX = 600
_SHAPES = {"W10": (HIDDEN_NEURONS, 2), "b1": (HIDDEN_NEURONS,), "W21": (HIDDEN_NEURONS,), "b2": ()}


def pattern(search_area: int, template_area: int) -> tuple[float, float]:
    """The network's input (eq. 9, 10): the window's size, and the template's as a share of it."""
    return math.sqrt(search_area) / LARGEST_SIDE_PX, math.sqrt(template_area / search_area)


@dataclass(frozen=True)
class Selector:
    W10: Floats
    b1: Floats
    W21: Floats
    b2: Floats

    def decision(self, search_area: int, template_area: int) -> float:
        """d of eq. 11, above 0 for the FFT. Eq. 12's tansig is tanh."""
        hidden = np.tanh(self.W10.dot(pattern(search_area, template_area)) + self.b1)
        return math.tanh(self.W21.dot(hidden) + self.b2)

    def standard(self, search: Plane, template: Plane) -> Plane:
        """Standard correlation, by the way that the network expects to be quicker."""
        method = standard_fft if self.decision(search.size, template.size) > 0 else standard_direct
        return method(search, template)

    def to_json(self) -> str:
        weights = {name: getattr(self, name).tolist() for name in _SHAPES}
        return json.dumps({"version": FORMAT_VERSION, **weights}) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Self:
        fix = "run `pantrack bench correlation` to train it again"
        try:
            stored = json.loads(text)
            current = stored["version"] == FORMAT_VERSION
            if current:
                weights = {n: np.asarray_chkfinite(stored[n], float).reshape(s) for n, s in _SHAPES.items()}
                return cls(**weights)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"the saved correlation network is damaged: {fix}") from error
        raise UserError(f"the saved correlation network is from another version of pantrack: {fix}")
