"""The height of a take-off point that nobody recorded, from the ground on which the pilot may have stood."""

import math

import numpy as np

from harrier.app.geo.earth import Floats, LatLon, to_degrees
from harrier.app.geo.mosaic import Heights

# From the aircraft, on each axis. Most searches stay close to the pilot, but some cross a valley.
NEAR_M, _FAR_M = 150.0, 800.0
USUAL_CEILING_M = 150.0  # above the ground: the law allows little more, and a person is hard to see from higher
LOWEST_M = 1.0
_ALTITUDE_DOUBT_M = 100.0  # a barometer's altitude can be out by this much
_NINETY_PERCENT = 1.645


def _sunflower(count: int) -> Floats:
    """Evenly spread, opposite pairs of points from a normal distribution on each axis."""
    index = np.arange(count) + 0.5
    radius, angle = np.sqrt(-2 * np.log(1 - index / count)), index * math.pi * (3 - math.sqrt(5))
    half = radius * np.array([np.sin(angle), np.cos(angle)])
    return np.hstack([half, -half])


_PLACES = np.hstack([_sunflower(90) * NEAR_M, _sunflower(60) * _FAR_M])
_IS_FAR = np.hypot(*_PLACES) >= _FAR_M


def ground_around(terrain: Heights, aircraft: LatLon) -> Floats:
    """The elevations of equally likely take-off points, in rising order."""
    elevations = terrain.elevation(*to_degrees(aircraft, *_PLACES))
    return np.sort(elevations[np.isfinite(elevations)])


def likely_elevation(
    terrain: Heights, aircraft: LatLon, height_m: float, altitude_m: float | None
) -> tuple[float, float] | None:
    """The aircraft's elevation and its standard deviation.

    An aircraft that is 400 m above its pilot has more likely followed a mountainside than left it, and one that is
    below its pilot is not underground. Its altitude only helps to choose between take-off points.
    """
    elevations = terrain.elevation(*to_degrees(aircraft, *_PLACES)) + height_m
    below = terrain.elevation(*aircraft)
    far = elevations[_IS_FAR & np.isfinite(elevations)]
    elevations = elevations[np.isfinite(elevations) & ~(elevations < below + LOWEST_M)]
    if not len(elevations):
        return None
    weights = np.fmax((elevations - below) / USUAL_CEILING_M, 1) ** -4
    if altitude_m is not None:
        weights /= 1 + ((elevations - altitude_m) / _ALTITUDE_DOUBT_M) ** 6
    metres = _quantile(elevations, weights, 0.5)
    spread_m = max(_quantile(abs(elevations - metres), weights, 0.9), _far_miss_m(far - below, float(metres - below)))
    return metres, spread_m / _NINETY_PERCENT


def _far_miss_m(heights: Floats, estimate_m: float) -> float:
    """Nothing says how far away the pilot is. `heights` are the aircraft's above the ground, by each distant spot."""
    if not len(heights) or math.isnan(estimate_m):
        return 0
    # Between spots that are too low and too high, some ground fits any usual height.
    misses = abs(heights.clip(LOWEST_M, max(USUAL_CEILING_M, estimate_m)) - estimate_m)
    # An estimate above the ceiling suggests lower ground further out, as far as the relief allows.
    beyond_m = min(estimate_m - USUAL_CEILING_M / 2, float(np.ptp(heights))) if estimate_m > USUAL_CEILING_M else 0
    return max(float(np.quantile(misses, 0.9)), beyond_m)


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    order = values.argsort()
    middles = weights[order].cumsum() - weights[order] / 2
    return float(np.interp(share * weights.sum(), middles, values[order]))
