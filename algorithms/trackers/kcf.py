"""`kcf`: a kernel correlation filter on 31 FHOG channels (Henriques, Caseiro, Martins and Batista, 2015)."""

from pantrack.algorithms.features.fourier import Planes
from pantrack.algorithms.features.hog import fhog
from pantrack.algorithms.features.patch import as_grey
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.kernel_tracker import KernelRecipe, KernelTracker


class KcfTracker(KernelTracker):
    recipe = KernelRecipe(
        window_ratio=2.5,
        label_sigma=0.1,
        kernel_sigma=0.5,
        ridge=1e-4,
        learning_rate=0.02,
        cells=24,
        cell_px=4,
        lost_score=0.18,
    )

    def _features(self, patch: Image) -> Planes:
        return fhog(as_grey(patch), self.recipe.cell_px)
