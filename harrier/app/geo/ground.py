"""The surface that a camera's rays land on, in metres east, north and up from the camera."""

import math

import numpy as np

from harrier.app.geo.earth import RADIUS_M, Floats, LatLon, to_degrees
from harrier.app.geo.mosaic import Heights

MAX_RANGE_M = 20_000.0
TYPICAL_SLOPE = 0.1  # of search country, over a few hundred metres
_SHALLOWEST = math.sin(math.radians(3))  # below this, a guess at flat ground says nothing about range
_STEPS_AT_ONCE = 96


class FlatGround:
    """Level ground, whose height is known at one spot: `anchor`, give or take `anchor_error_m` sideways."""

    miss = "The ray passes too close to the horizon to place without a terrain model."

    def __init__(self, drop_m: float, anchor: tuple[float, float], anchor_error_m: float) -> None:
        self._drop_m = drop_m
        self._anchor = anchor
        self._anchor_error_m = anchor_error_m

    def up(self, east: Floats, north: Floats) -> Floats:
        return np.full(np.shape(east), -self._drop_m)

    def error_m(self, east: Floats, north: Floats) -> Floats:
        from_anchor = np.hypot(east - self._anchor[0], north - self._anchor[1])
        return TYPICAL_SLOPE * np.hypot(from_anchor, self._anchor_error_m)

    def ranges(self, rays: Floats) -> Floats:
        ranges = self._drop_m / np.where(-rays[:, 2] >= _SHALLOWEST, -rays[:, 2], np.nan)
        return np.where(ranges <= MAX_RANGE_M, ranges, np.nan)


class ModelledGround:
    miss = "The ray does not meet the ground inside the terrain model."

    def __init__(self, terrain: Heights, origin: LatLon, camera_elevation_m: float) -> None:
        self.terrain = terrain
        self._origin = origin
        self._camera_elevation_m = camera_elevation_m

    def up(self, east: Floats, north: Floats) -> Floats:
        curvature = (east**2 + north**2) / (2 * RADIUS_M)
        return self.terrain.elevation(*to_degrees(self._origin, east, north)) - self._camera_elevation_m - curvature

    def error_m(self, east: Floats, north: Floats) -> Floats:
        return np.full(np.shape(east), self.terrain.error_m)

    def ranges(self, rays: Floats) -> Floats:
        """How far each ray goes before it first meets the ground; NaN if it never does, or does where none is known."""
        ranges = np.full(len(rays), np.nan)
        flying = np.arange(len(rays))
        start = 0.0
        while len(flying) and start < MAX_RANGE_M:
            # Half a cell cannot step over a ridge; far away, neither can a step well inside the pointing error.
            step = max(min(self.terrain.cell_m / 2, 10), start / 250, 0.4)
            along = start + step * np.arange(_STEPS_AT_ONCE + 1)
            east, north, up = rays[flying].T[:, :, None] * along
            clearance = up - self.up(east, north)
            under = clearance[:, 1:] <= 0
            landed = under.any(axis=1)
            last_above = under[landed].argmax(axis=1)
            before, after = clearance[landed, last_above], clearance[landed, last_above + 1]
            ranges[flying[landed]] = along[last_above] + step * before / np.where(before > 0, before - after, np.nan)
            flying, start = flying[~landed], along[-1]
        return ranges
