"""Names for the arrays that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs return arrays of any dtype, so pictures cannot be typed more tightly.
Picture = NDArray[Any]
Floats = NDArray[np.float32]
Points = NDArray[np.complex128]  # x + iy in pixels, y downwards
