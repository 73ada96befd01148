"""The FLIR fake with a zoom lens as a third axis, Z, which no real unit has."""

import math
import re

from pantrack.algorithms.control.motor import LENS_STEP
from pantrack.drivers.sim.heads.flir import FlirFake


class LoopbackFake(FlirFake):
    def _answer(self, word: str, time_s: float) -> str:
        if not word.startswith("Z"):
            return super()._answer(word, time_s)
        longest = round(math.log(self.settings.max_zoom) / LENS_STEP)
        if (match := re.fullmatch(r"ZP(\d+)", word)) and int(match[1]) <= longest:
            self.lens.drive(time_s, self.lens.speed_dps, int(match[1]) * LENS_STEP)
            return "*"
        figures = {"ZP": self.lens.at(time_s)[0], "ZS": self.lens.speed_dps, "ZX": longest * LENS_STEP}
        return f"* {round(figures[word] / LENS_STEP)}" if word in figures else super()._answer(word, time_s)
