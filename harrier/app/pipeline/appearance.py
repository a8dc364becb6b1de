"""A detection's look: the colours in its box, and rings of the ground around it.

Clothes alone cannot tell two searchers apart, but no two spots of ground look alike. The rings are scaled by the
box and compared at every rotation, so they hold across heights and headings.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from harrier.app.pipeline.decode.media import Pixels
from harrier.app.pipeline.facts import Box

SAME_BODY = 24.0  # body distances up to this may be one thing
OTHER_BODY = 48.0  # and beyond this they are not, even in one place
SAME_PLACE = 0.5  # place similarities from this up are seldom chance
SURELY_SAME_PLACE = 0.62  # and from this up, even among hundreds of candidates
SIMILAR_PLACE = 0.34

# Looks are stored. A change to what follows needs a new VERSION; looks of another version compare as unknown.
VERSION = 1
_RADII = np.array([0.7, 1.1, 1.6, 2.2, 2.9])  # in lengths of the box
_ANGLES = 24
_BODY_VALUES = 6
_SIZE = 1 + _BODY_VALUES + len(_RADII) * _ANGLES * 3
_MIN_LENGTH_PX = 12.0
_PX_PER_LENGTH = 8
_TURNS = np.arange(_ANGLES) * 2 * np.pi / _ANGLES
_RINGS = _RADII[:, None, None] * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])

_BODY_WEIGHTS = np.array([0.3, 1, 1, 0.3, 1, 1], np.float32)  # light changes more than hue
_PLACE_WEIGHTS = np.array([1, 2, 2], np.float32)
_NOISE = 1.0  # in levels of Lab


def describe(pixels: Pixels, box: Box) -> bytes:
    x, y, w, h = box
    inside = _lab(pixels, (x + 0.1 * w, y + 0.1 * h), (x + 0.9 * w, y + 0.9 * h))[0].reshape(-1, 3)
    body = np.sort(inside, axis=0)[[len(inside) // 10, -1 - len(inside) // 10]]

    length = max(w, h, _MIN_LENGTH_PX)
    centre, reach = np.array([x + w / 2, y + h / 2]), (_RADII[-1] + 0.5) * length
    around, corner, scale = _lab(pixels, centre - reach, centre + reach, _PX_PER_LENGTH / length)
    points = centre + _RINGS * length
    where = ((points - corner) * scale - 0.5).astype(np.float32)
    smooth = cv2.GaussianBlur(around, (0, 0), 1.3)
    rings = cv2.remap(smooth, where[..., 0], where[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    in_frame = ((points >= 0) & (points < pixels.shape[1::-1])).all(axis=2, keepdims=True)
    return bytes([VERSION]) + body.tobytes() + (np.maximum(rings, 1) * in_frame).tobytes()  # 0: outside the frame


def _lab(
    pixels: Pixels, top_left: ArrayLike, bottom_right: ArrayLike, zoom: float = 1.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A window in Lab colours, clipped to the frame but never empty; its corner in the frame; and its scale."""
    size = np.array(pixels.shape[1::-1])
    start = np.clip(np.rint(top_left).astype(int), 0, size - 1)
    end = np.clip(np.rint(bottom_right).astype(int), start + 1, size)
    shrunk = np.maximum(np.round((end - start) * zoom).astype(int), 1)
    window = cv2.resize(pixels[start[1] : end[1], start[0] : end[0]], shrunk.tolist(), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(window, cv2.COLOR_BGR2Lab), start, shrunk / (end - start)


class Looks:
    """Several looks, unpacked. Comparisons have a row for each of these and a column for each of the others."""

    def __init__(self, looks: Sequence[bytes]) -> None:
        readable = (look if len(look) == _SIZE and look[0] == VERSION else bytes(_SIZE) for look in looks)
        values = np.frombuffer(b"".join(readable), np.uint8).reshape(-1, _SIZE).astype(np.float32)
        self._bodies = values[:, 1 : 1 + _BODY_VALUES] * _BODY_WEIGHTS
        self._known = values[:, 0] == VERSION
        rings = values[:, 1 + _BODY_VALUES :].reshape(-1, len(_RADII), _ANGLES, 3)
        self._seen = (rings[..., 0] > 0).astype(np.float32)
        # Differences between neighbours: one long edge, such as a path's, would otherwise match all along it.
        self._seen *= np.roll(self._seen, 1, axis=2)
        detail = (rings - np.roll(rings, 1, axis=2)) * _PLACE_WEIGHTS * self._seen[..., None]
        self._detail = np.sign(detail) * np.sqrt(np.abs(detail))  # nor may one bright thing decide
        self._energy = (self._detail**2).sum(axis=3)

    @property
    def bare(self) -> NDArray[np.bool_]:
        """Whether the ground around each shows too little to recognise, as snow or water does."""
        return self._energy[:, 1:].sum(axis=(1, 2)) <= 4 * _NOISE * self._seen[:, 1:].sum(axis=(1, 2))

    def body_distance(self, others: "Looks") -> NDArray[np.float32]:
        """0 where either look is unknown."""
        return np.linalg.norm(self._bodies[:, None] - others._bodies, axis=2) * (self._known[:, None] & others._known)

    def place_similarity(self, others: "Looks") -> NDArray[np.float32]:
        """The rings' correlation at their best rotation: near 1 for the same spot, 0 where there is nothing to see."""
        if len(others._known) > len(self._known):
            return others.place_similarity(self).T

        def overlap(mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            turned = np.stack([np.roll(theirs, turn, axis=2) for turn in range(_ANGLES)], axis=1)
            return mine.reshape(len(mine), -1) @ turned.reshape(len(theirs) * _ANGLES, -1).T

        energy = overlap(self._energy, others._seen) + overlap(self._seen, others._energy)
        similarity = 2 * overlap(self._detail, others._detail) / (energy + _NOISE * _RINGS[..., 0].size)
        # The less of the rings that both frames show, the likelier a match by chance.
        similarity *= np.sqrt(overlap(self._seen, others._seen) / _RINGS[..., 0].size)
        return similarity.reshape(len(self._known), -1, _ANGLES).max(axis=2)
