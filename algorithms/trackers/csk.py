"""`csk`: a kernel correlation filter on grey pixels (Henriques, Caseiro, Martins and Batista, 2012)."""

import numpy as np

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.features.patch import as_grey
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.kernel_tracker import KernelRecipe, KernelTracker


class CskTracker(KernelTracker):
    recipe = KernelRecipe(
        window_ratio=2.0,
        label_sigma=1 / 16,
        kernel_sigma=0.2,
        ridge=1e-2,
        learning_rate=0.075,
        cells=64,
    )

    def _features(self, patch: Image) -> Planes:
        return as_grey(patch)[None] * np.float32(1 / 255) - np.float32(0.5)
