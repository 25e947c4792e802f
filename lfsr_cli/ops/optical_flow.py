"""Dense optical flow, by OpenCV's DIS (dense inverse search)."""

import cv2
import numpy as np
from numpy.typing import NDArray

SMALLEST_SIDE = 32  # DIS refuses, or reads past, images that are narrower than its coarsest patches


def optical_flow(first: NDArray[np.uint8], second: NDArray[np.uint8], *, rough: bool = False) -> NDArray[np.float32]:
    """Grey images (H, W) -> where each pixel of the first went (H, W, 2), in OpenCV's order: (x, y)."""
    height, width = first.shape
    padding = (0, max(SMALLEST_SIDE - height, 0)), (0, max(SMALLEST_SIDE - width, 0))
    first, second = (np.pad(image, padding, "edge") for image in (first, second))
    dis = cv2.DISOpticalFlow.create(
        cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST if rough else cv2.DISOPTICAL_FLOW_PRESET_MEDIUM
    )
    dis.setFinestScale(0)
    return np.asarray(dis.calc(first, second, np.empty(0, np.float32)), np.float32)[:height, :width]
