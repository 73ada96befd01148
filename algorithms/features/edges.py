"""Edge enhancement (Ahmed et al., eq. 13-17)."""

import math
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

BLUR_WIDTH_PX = 9
BLUR_SIGMA_PX = 0.3 * (BLUR_WIDTH_PX / 2 - 1) + 0.8  # eq. 13
FLAT_STRENGTH = 0.5  # a step of one grey level gives 1.6; less is rounding, and must not be stretched to 255


def edge_strength(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    """The size of the smoothed picture's gradient, by eq. 15's approximation of eq. 14."""
    smooth = cv2.GaussianBlur(grey, (BLUR_WIDTH_PX, BLUR_WIDTH_PX), BLUR_SIGMA_PX)
    strength = np.abs(cv2.Sobel(smooth, cv2.CV_32F, 1, 0))
    strength += np.abs(cv2.Sobel(smooth, cv2.CV_32F, 0, 1))
    return cast("NDArray[np.float32]", strength)


def enhanced(
    strength: NDArray[np.float32], threshold: float, ceiling: float = math.inf
) -> NDArray[np.float32]:
    """Strength stretched over 0..255 (eq. 16), and 0 up to `threshold` (eq. 17); all 0 if it is flat.

    Edges above `ceiling` saturate, so that one harsh edge cannot push all the others under the threshold.
    """
    low, high = float(strength.min()), min(float(strength.max()), ceiling)
    if high - low < FLAT_STRENGTH:
        return np.zeros_like(strength)
    stretched = cv2.threshold((strength - low) * (255 / (high - low)), 255, 0, cv2.THRESH_TRUNC)[1]
    return cast("NDArray[np.float32]", cv2.threshold(stretched, threshold, 0, cv2.THRESH_TOZERO)[1])
