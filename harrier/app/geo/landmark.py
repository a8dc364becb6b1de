"""A flight's heading, height or clock from one landmark: a pixel whose place on the map is known."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from harrier.app.geo.corrections import Corrections, Level
from harrier.app.geo.earth import LatLon, distance_m, to_metres, wrap_degrees
from harrier.app.geo.pose import Pose
from harrier.app.geo.position import Position
from harrier.app.geo.uncertainty import Errors
from harrier.app.geo.view import View
from harrier.errors import HarrierError

_NEAREST_M = 30  # closer than this, GPS error alone turns the bearing by more than a good compass is out
_STEEPEST = math.cos(math.radians(75))
_CLICK_M = 3.0  # on a map; one standard deviation
_MAX_HEIGHT_DOUBT = 0.2  # of the height
_HIGHEST_M = 1000
_FURTHEST_SHIFT_S = 30
_SHIFTS_S = np.linspace(-_FURTHEST_SHIFT_S, _FURTHEST_SHIFT_S, 301)
_MAX_SHIFT_DOUBT_S = 3.0  # either way


def heading_from_landmark(
    pose: Pose, size_wh: tuple[int, int], pixel: tuple[float, float], landmark: LatLon, corrections: Corrections
) -> Corrections:
    """`corrections` with the heading offset that points `pixel` at `landmark`. It needs no height and no terrain."""
    view = View(pose, size_wh, corrections=replace(corrections, heading_offset=0))
    if view.pose.lat is None or view.pose.yaw is None or view.pose.pitch is None:
        raise HarrierError("This frame lacks a position, a heading or a tilt. Choose another, or set the tilt first.")
    east, north = to_metres(view.origin, *landmark)
    ray = view.camera.rays(pixel)[0]
    if math.hypot(east, north) < _NEAREST_M or math.hypot(ray[0], ray[1]) < _STEEPEST:
        raise HarrierError(f"The landmark is too nearly under the aircraft. Choose one over {_NEAREST_M} m away.")
    offset = math.degrees(math.atan2(east, north) - math.atan2(ray[0], ray[1]))
    return replace(corrections, heading_offset=wrap_degrees(offset), heading_source="landmark")


def level_from_landmark(view: View, pixel: tuple[float, float], landmark: LatLon, corrections: Corrections) -> Level:
    """The landmark's distance and its angle below the horizon give the height above it. It needs no heading."""
    pose = view.pose
    if pose.lat is None or pose.pitch is None or pose.height_m is None or not view.lens_known:
        raise HarrierError("This frame lacks a position, a tilt, a field of view or a height above take-off.")
    ray, away_m = view.camera.rays(pixel)[0], distance_m(view.origin, landmark)
    if ray[2] >= 0:
        raise HarrierError("That pixel is above the horizon. Choose a landmark on the ground below the aircraft.")
    errors, dip = Errors.of(view.recorded, corrections, 0), math.asin(min(-ray[2], 1))
    off_centre = math.acos(min(ray @ view.camera.axes[2], 1))
    dip_doubt = math.hypot(math.radians(errors.tilt_deg), errors.focal * math.sin(2 * off_centre) / 2)
    doubt = math.hypot(math.hypot(errors.fix_m, _CLICK_M) / max(away_m, 1), 2 * dip_doubt / math.sin(2 * dip))
    if doubt > _MAX_HEIGHT_DOUBT:
        raise HarrierError(
            "That landmark is too nearly under the aircraft, or too near the horizon, to tell a height. "
            f"Choose one about 45° below the horizon and over {_NEAREST_M} m away."
        )
    drop_m = away_m * math.tan(dip)
    if drop_m > _HIGHEST_M:
        raise HarrierError(f"That puts the aircraft {drop_m:,.0f} m above the landmark. Check its place on the map.")
    return Level(*landmark, round(drop_m - pose.height_m, 1), round(doubt * drop_m, 1))


def shift_from_landmark(
    view_after: Callable[[float], View | None], pixel: tuple[float, float], landmark: LatLon
) -> float:
    """How many seconds later the telemetry puts `pixel` on `landmark`. `view_after` gives the frame that telemetry."""
    misses, radii = np.full((2, len(_SHIFTS_S)), np.nan)
    for number, view in enumerate(map(view_after, _SHIFTS_S.tolist())):
        if view and isinstance(place := view.locate(pixel)[0], Position):
            misses[number] = distance_m((place.lat, place.lon), landmark)
            radii[number] = math.hypot(place.error_m, 2 * _CLICK_M)
    if np.isnan(misses).all():
        raise HarrierError("The telemetry cannot place that pixel. It needs a position, height, heading and tilt.")
    fits = np.flatnonzero(misses <= radii)
    if not len(fits):
        raise HarrierError(
            f"At no time within {_FURTHEST_SHIFT_S} s does that pixel fall on the landmark. "
            "Correct the heading first, or choose a frame nearer the middle of the video."
        )
    first, last = _SHIFTS_S[fits[[0, -1]]]
    if last - first > 2 * _MAX_SHIFT_DOUBT_S:
        raise HarrierError(
            "That landmark fits too many moments to tell the time. "
            "Choose one close under the aircraft, while it flies fast and straight."
        )
    if first <= 0 <= last:
        raise HarrierError("That landmark is already inside its error radius, so it shows no error in the clock.")
    best = int(fits[misses[fits].argmin()])
    if not 0 < best < len(misses) - 1 or np.isnan(misses[best - 1 : best + 2]).any():
        raise HarrierError("The telemetry ends before that landmark. Choose a frame nearer the middle of the video.")
    return float(_SHIFTS_S[best])
