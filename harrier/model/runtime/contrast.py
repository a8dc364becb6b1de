"""Gives hazy, dim or ungraded footage the contrast at which a model's threshold was chosen."""

import cv2
import numpy as np
from numpy.typing import NDArray

FULL_RANGE = 245
LEAST_GAIN, MOST_GAIN = 1.2, 2.5
SAMPLE_PX = 4  # the smallest person still covers a sample


def with_full_contrast(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Goes by the extremes, not by percentiles: on snow or water, the extreme is the person."""
    size_wh = [-(-side // SAMPLE_PX) for side in picture.shape[1::-1]]
    sample = cv2.resize(picture, size_wh, interpolation=cv2.INTER_NEAREST)
    darkest, brightest = int(sample.min()), int(sample.max())
    gain = min(MOST_GAIN, FULL_RANGE / max(1, brightest - darkest))
    if gain < LEAST_GAIN:
        return picture
    middle, reach = (darkest + brightest) / 2, gain * (brightest - darkest) / 2 + (255 - FULL_RANGE) / 2
    levels = (np.arange(256) - middle) * gain + np.clip(middle, reach, 255 - reach)
    return np.asarray(cv2.LUT(picture, levels.round().clip(0, 255).astype(np.uint8)), np.uint8)
