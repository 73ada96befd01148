"""`act`: `csk` with colour names, reduced as it runs to the two mixtures that vary most over the subject
(Danelljan, Khan, Felsberg and van de Weijer, 2014)."""

from dataclasses import replace

import numpy as np

from pantrack.algorithms.features.color_names import color_names, computed_table
from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.csk import CskTracker

COLOR_DIMENSIONS = 2
COMPRESSION_RATE = 0.15  # μ


class ColorReduction:
    """Principal components that are drawn towards the earlier ones, so that the basis turns smoothly."""

    def __init__(self) -> None:
        self._memory: Planes | None = None

    def adapt(self, names: Planes) -> Planes:
        """The new basis, one direction a row, given the appearance as (term, row, column)."""
        pixels = names.reshape(len(names), -1)
        centered = pixels - pixels.mean(1, keepdims=True)
        variances, directions = np.linalg.eigh(self._blended(centered @ centered.T / pixels.shape[1]))
        basis: Planes = directions.T[-COLOR_DIMENSIONS:]
        self._memory = self._blended(basis.T * variances[-COLOR_DIMENSIONS:] @ basis)
        return basis

    def _blended(self, covariance: Planes) -> Planes:
        if self._memory is None:
            return covariance
        return self._memory + COMPRESSION_RATE * (covariance - self._memory)


class ActTracker(CskTracker):
    recipe = replace(CskTracker.recipe, cells=54, average_apart=True)

    def _features(self, patch: Image) -> Planes:
        table = computed_table() if self.assets.color_names is None else self.assets.color_names
        features = np.empty((1 + table.shape[1], *patch.shape[:2]), np.float32)
        features[:1] = super()._features(patch)
        features[1:] = color_names(patch, table)
        features[1:] -= 1 / table.shape[1]  # about zero, like the grey levels, for the window to fade to
        return features

    def _adapt(self, appearance: Planes, first: bool) -> None:
        if first:
            self._reduction = ColorReduction()
            self._projection = np.eye(1 + COLOR_DIMENSIONS, len(appearance), dtype=np.float32)
        self._projection[1:, 1:] = self._reduction.adapt(appearance[1:])  # grey passes through

    def _compress(self, features: Planes) -> Planes:
        return (self._projection @ features.reshape(len(features), -1)).reshape(-1, *features.shape[1:])
