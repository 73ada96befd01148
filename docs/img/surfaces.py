"""Draw surfaces.jpg: five correlation surfaces for a dim, small aircraft in a synthetic sky."""

import math
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from pantrack.algorithms.correlation import metrics
from pantrack.algorithms.correlation.matching import best_match
from pantrack.algorithms.features.edges import edge_strength, enhanced
from pantrack.algorithms.trackers.settings import EdgeSettings

X, Y, WIDTH, HEIGHT = 224, 169, 23, 21
CONTRAST, NOISE = 16, 2  # grey levels


def photograph(seed):
    """The same scene each time, with new sensor noise."""
    haze = cv2.resize(
        np.random.default_rng(0).normal(0, 3, (4, 5)), (320, 240), interpolation=cv2.INTER_CUBIC
    )
    sky = 160 + haze - np.add.outer(np.linspace(0, 20, 240), np.linspace(0, 15, 320))
    aircraft = np.zeros((240, 320), np.uint8)
    cv2.ellipse(aircraft, (X + 9, Y + 12), (6, 3), 0, 0, 360, 255, -1, cv2.LINE_AA)
    cv2.line(aircraft, (X + 12, Y + 11), (X + 20, Y + 9), 255, 1, cv2.LINE_AA)
    cv2.line(aircraft, (X + 2, Y + 6), (X + 16, Y + 6), 160, 1, cv2.LINE_AA)
    noise = np.random.default_rng(seed).normal(0, NOISE, sky.shape)
    return np.round(sky - CONTRAST * (aircraft / 255) + noise).astype(np.float32)


greys = photograph(1), photograph(2)
edges = [enhanced(edge_strength(grey), EdgeSettings.edge_threshold) for grey in greys]
panels = {
    "Standard": (metrics.standard_fft, greys),
    "Phase": (metrics.phase, greys),
    "Normalized": (metrics.normalized, greys),
    "Coefficient": (metrics.coefficient, greys),
    "Normalized, of edges": (metrics.normalized, edges),
}
figure = Figure((10, 5.6), layout="constrained")
scene, *others = figure.subplots(2, 3).flat
scene.imshow(greys[1], cmap="gray", vmin=0, vmax=255)
scene.set_title("The search window\nand the subject", fontsize=10)
for axes, (name, (metric, (first, second))) in zip(others, panels.items(), strict=True):
    surface = metric(second, first[Y : Y + HEIGHT, X : X + WIDTH])
    x, y, _ = best_match(surface)
    miss = math.dist((x, y), (X, Y))
    digits = 0 if surface.max() > 2 else 4
    axes.imshow(surface, cmap="magma")
    axes.plot(x, y, "o", color="cyan", fillstyle="none", markersize=18, clip_on=False)
    axes.set_title(
        f"{name}: off by {miss:.1f} px\n{surface.min():z.{digits}f} to {surface.max():.{digits}f}",
        fontsize=10,
    )
for axes in figure.axes:
    axes.set_axis_off()
scene.plot(X + WIDTH / 2, Y + HEIGHT / 2, "o", color="cyan", fillstyle="none", markersize=26)
figure.savefig(Path(__file__).with_suffix(".jpg"), dpi=90)
