"""Cutting a picture into the tiles that a network sees, and deciding which tile speaks for which ground."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harrier.model.runtime.detections import Detections

PAD_GREY = 114
SIZE_STEP = 32  # every architecture takes sides that are multiples of this
SEAM_PX = 4  # neighbours both report this close to a seam, since their boxes differ a little; merging keeps one
CUT_PX = 2  # a box that ends this near an edge may go on beyond it


@dataclass(frozen=True)
class Tile:
    corner_xy: tuple[int, int]
    size_wh: tuple[int, int]
    owned_xyxy: tuple[float, float, float, float]  # it reports the detections whose centres lie here

    def cut(self, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        (x, y), (width, height) = self.corner_xy, self.size_wh
        pixels = picture[y : y + height, x : x + width]
        if pixels.shape[:2] == (height, width):
            return pixels
        padded = np.full((height, width, 3), PAD_GREY, np.uint8)
        padded[: pixels.shape[0], : pixels.shape[1]] = pixels
        return padded

    def around(self, points_xy: NDArray[np.floating], margin: int, edge: int) -> "Tile":
        """The least part that shows `margin` round the points. It owns nothing within `edge` of a new side."""
        corner, size, owned = np.array(self.corner_xy), np.array(self.size_wh), np.array(self.owned_xyxy)
        low, high = np.maximum(points_xy.min(0) - margin, corner), np.minimum(points_xy.max(0) + margin, corner + size)
        sides = np.array([round_up(length) for length in high - low])
        start = ((low + high - sides) // 2).astype(int).clip(corner, corner + size - sides)
        first = np.maximum(owned[:2], start + edge * (start > corner))
        last = np.minimum(owned[2:], start + sides - edge * (start + sides < corner + size))
        return Tile(tuple(start.tolist()), tuple(sides.tolist()), (*first.tolist(), *last.tolist()))

    def keep_own(self, found: Detections, alone: bool = False) -> Detections:
        """From the tile's pixels to the picture's. With no neighbour to leave them to, it keeps all whole boxes."""
        whole = (found.xyxy[:, :2] > CUT_PX) & (found.xyxy[:, 2:] < np.array(self.size_wh) - CUT_PX)
        found = found.moved(offset_xy=self.corner_xy)
        owned, centres = np.array(self.owned_xyxy), found.centres
        own = (centres >= owned[:2] - SEAM_PX) & (centres <= owned[2:] + SEAM_PX)
        return found[own.all(1) | (alone & whole.all(1))]


def round_up(length: float) -> int:
    return int(-(-length // SIZE_STEP) * SIZE_STEP)


def _spans(length: int, largest: int, overlap: int) -> tuple[int, list[tuple[int, float, float]]]:
    """The smallest tile side that covers an axis in the fewest tiles, and each tile's start and owned stretch."""
    count = max(1, -(-(length - overlap) // (largest - overlap)))
    side = round_up((length + (count - 1) * overlap) / count)
    starts = np.linspace(0, max(0, length - side), count).round().astype(int)
    seams = [0.0, *((starts[1:] + starts[:-1] + side) / 2), float(length)]
    return side, [(int(start), seams[index], seams[index + 1]) for index, start in enumerate(starts)]


def grid(size_wh: tuple[int, int], largest: int, overlap: int) -> list[Tile]:
    """Tiles of one size over all of a picture. Anything up to `overlap` long is whole in the tile that owns it."""
    (width, columns), (height, rows) = (_spans(length, largest, overlap) for length in size_wh)
    return [
        Tile((x, y), (width, height), (left, top, right, bottom))
        for y, top, bottom in rows
        for x, left, right in columns
    ]
