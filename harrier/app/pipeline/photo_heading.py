"""Checks a flight's compass from overlapping photos.

Two rays to one spot on the ground must meet, whatever its height. Given the tilts and the GPS's line between two
photos, only one pair of headings makes them all do so.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import cv2
import numpy as np

from harrier.app.geo.earth import Floats, to_metres, wrap_degrees
from harrier.app.geo.view import View
from harrier.app.pipeline.compass import Compass
from harrier.app.pipeline.decode.media import Pixels
from harrier.app.pipeline.facts import AnalysedFrame

Photo = TypeVar("Photo")
Shot = tuple[AnalysedFrame, View | None]

THUMBNAIL_PX = 320
MAX_PAIRS = 16  # spread over the flight, so that a long one costs no more
MIN_PAIRS = 2
MIN_APART_M = 10.0  # GPS jitter turns a shorter line by over 3°
_PHOTOS_AHEAD = 8  # in which to find one far enough away, through the same lens
_TURNS = np.radians(np.arange(-180, 180, 1.5))
_SLIPS = np.radians(np.arange(-4, 4.1, 1))  # between two photos' errors: over seconds, gyroscopes hold the heading
_MAX_MISS = math.radians(0.3)
_MIN_PARALLAX = math.radians(3)  # what stays put in the picture, such as on-screen text, is not the ground
_MIN_MATCHES = 15
_CLEAR_LEAD = 2  # in matches, over any turn that is elsewhere
_ELSEWHERE = math.radians(15)
_UP = (0, 0, 1)
_TILT_JITTER_DEG = 0.5
_MAX_DOUBT_DEG = 4.0


def thumbnail_of(pixels: Pixels) -> bytes:
    """A small grey JPEG."""
    scale = min(1.0, THUMBNAIL_PX / max(pixels.shape[:2]))
    width, height = (max(1, round(side * scale)) for side in pixels.shape[1::-1])
    sampled = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST_EXACT)
    grey = cv2.resize(cv2.cvtColor(sampled, cv2.COLOR_BGR2GRAY), (width, height), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 50])[1].tobytes()


def compass_of_photos(photos: Sequence[Photo], load: Callable[[Photo], Shot]) -> Compass | None:
    """`photos` are one flight's, in order of time; few are loaded. None if too few of them overlap."""
    count, shot, features = len(photos), cache(lambda number: load(photos[number])), cache(_features)
    errors = []
    for number in np.unique(np.linspace(0, count - 2, MAX_PAIRS).round().astype(int)).tolist() if count > 1 else []:
        frame, view = shot(number)
        if view is None or not _usable(frame, view):
            continue
        for later, ahead in map(shot, range(number + 1, min(number + 1 + _PHOTOS_AHEAD, count))):
            if ahead is None or not _usable(later, ahead) or ahead.camera.lens != view.camera.lens:
                continue
            if math.hypot(*(line := _line(view, ahead))[:2]) >= MIN_APART_M:
                here, there = _matches(features(frame.thumbnail, view), features(later.thumbnail, ahead))
                rays = view.camera.rays(here * view.camera.size_wh), ahead.camera.rays(there * ahead.camera.size_wh)
                if turns := _turns(*rays, line):
                    errors += [wrap_degrees(t + _offset(each)) for t, each in zip(turns, (view, ahead), strict=True)]
                break
    return Compass.of(errors) if len(errors) >= 2 * MIN_PAIRS else None


def _usable(frame: AnalysedFrame, view: View) -> bool:
    pose = view.recorded
    return bool(frame.thumbnail) and view.lens_known and None not in (pose.lat, pose.yaw, pose.pitch, _height(view))


def _height(view: View) -> float | None:
    return view.pose.altitude_m if view.pose.height_m is None else view.pose.height_m


def _offset(view: View) -> float:
    return (view.pose.yaw or 0) - (view.recorded.yaw or 0)


def _line(start: View, end: View) -> Floats:
    return np.array([*to_metres(start.origin, *end.origin), (_height(end) or 0) - (_height(start) or 0)])


def _features(thumbnail: bytes, view: View) -> tuple[Floats, np.ndarray | None]:
    """Corners, as shares of the width and height, and their descriptors."""
    grey = cv2.imdecode(np.frombuffer(thumbnail, np.uint8), cv2.IMREAD_GRAYSCALE)
    if grey is None or min(grey.shape) < 64:
        return np.empty((0, 2)), None
    orb = cv2.ORB.create(700, nlevels=2, edgeThreshold=12, patchSize=23, fastThreshold=8)
    found, north = orb.detect(grey), -((view.pose.yaw or 0) + (view.pose.roll or 0)) % 360
    for corner in found:  # among trees, a corner's own direction changes from one photo to the next
        corner.angle = north
    corners, looks = orb.compute(grey, found)
    return (np.reshape([corner.pt for corner in corners], (-1, 2)) + 0.5) / grey.shape[::-1], looks


def _matches(one: tuple[Floats, np.ndarray | None], other: tuple[Floats, np.ndarray | None]) -> tuple[Floats, Floats]:
    if one[1] is None or other[1] is None:
        return np.empty((0, 2)), np.empty((0, 2))
    found = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(one[1], other[1])
    return one[0][[match.queryIdx for match in found]], other[0][[match.trainIdx for match in found]]


def _turns(first: Floats, second: Floats, line: Floats) -> tuple[float, float] | None:
    """The degrees to add to each photo's heading. `line` runs from the first photo to the second."""
    along = line / np.linalg.norm(line)
    if (rough := _likeliest_turns(first, second, along)) is None:
        return None
    turns, meet = rough
    for _ in range(3):  # Gauss-Newton
        one, other = _turned(first[meet], turns[0]), _turned(second[meet], turns[1])
        slopes = np.column_stack(
            [np.cross(np.cross(one, _UP), other) @ along, np.cross(one, np.cross(other, _UP)) @ along]
        )
        solver = np.linalg.pinv(slopes)
        turns = turns - solver @ (np.cross(one, other) @ along)
    # A tilt that is out moves every ray alike, so no number of matches averages it away.
    if abs(solver.sum(axis=1)).max() * _TILT_JITTER_DEG > _MAX_DOUBT_DEG:
        return None
    return math.degrees(turns[0]), math.degrees(turns[1])


def _likeliest_turns(first: Floats, second: Floats, along: Floats) -> tuple[Floats, np.ndarray] | None:
    """The turns, in radians, at which most rays meet, and those rays. None unless they stand out from other turns."""
    lines = _turned(along, -_TURNS).T
    others = _turned(second, _SLIPS[:, None])
    meet = abs(np.cross(first, others) @ lines) <= _MAX_MISS  # by slip, match and turn
    meet &= (first - others) @ lines >= _MIN_PARALLAX
    counts = meet.sum(axis=1)
    slip, turn = np.unravel_index(counts.argmax(), counts.shape)
    rival = counts[:, np.cos(_TURNS - _TURNS[turn]) < math.cos(_ELSEWHERE)].max()
    if counts[slip, turn] < max(_MIN_MATCHES, _CLEAR_LEAD * rival):
        return None
    return np.array([_TURNS[turn], _TURNS[turn] + _SLIPS[slip]]), meet[slip, :, turn]


def _turned(rays: Floats, clockwise: Floats) -> Floats:
    level = (rays[..., 0] + 1j * rays[..., 1]) * np.exp(-1j * clockwise)
    return np.stack([level.real, level.imag, np.broadcast_to(rays[..., 2], level.shape)], axis=-1)
