"""The type of a picture."""

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # BGR (h, w, 3) or grey (h, w)
