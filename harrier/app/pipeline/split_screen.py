"""Tells a split screen from a patch of snow or concrete, which the detector also searches as a pane of its own."""

import numpy as np

from harrier.app.pipeline.decode.media import Pixels
from harrier.model.runtime.sensor import NEUTRAL_CHROMA

NOTICE = "A split screen gives no positions, since its panes have different lenses. Add each camera's own file."
_MARGIN = 0.015  # of the frame's longer side: a pane's edges are known no better


def is_split_screen(pixels: Pixels, pane: tuple[int, int, int, int] | None) -> bool:
    """A thermal pane is in false colour, or else grey right up to four straight edges."""
    if pane is None:
        return False
    (x, y, width, height), margin = pane, round(_MARGIN * max(pixels.shape))
    inside = pixels[y + margin : y + height - margin, x + margin : x + width - margin]
    if not inside.size:
        return False
    edges = inside[0], inside[-1], inside[:, 0], inside[:, -1]
    return _grey_share(inside[::16, ::16]) < 0.5 or min(map(_grey_share, edges)) > 0.8


def _grey_share(pixels: Pixels) -> float:
    return float(np.mean(np.ptp(pixels, axis=-1) <= NEUTRAL_CHROMA))
