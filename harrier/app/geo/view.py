"""One frame's geometry: where its pixels lie on the ground, and how finely it shows them."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from harrier.app.geo import uncertainty
from harrier.app.geo.camera import Camera, pinhole
from harrier.app.geo.corrections import NO_CORRECTIONS, Corrections
from harrier.app.geo.earth import Floats, LatLon, to_degrees, to_metres
from harrier.app.geo.ground import ModelledGround
from harrier.app.geo.height import Footing, footing
from harrier.app.geo.mosaic import Terrains
from harrier.app.geo.pose import Pose
from harrier.app.geo.position import NoPosition, Position, radius_90

PERSON_M = 1.7
_ASSUMED_HFOV = 70.0  # most drones' main camera
_NINETY_PERCENT = 1.645  # standard deviations, along one axis
_HEADING_BASIS = {"compass": "", "motion": "heading from motion", "landmark": "heading from a landmark"}


class View:
    """Pass the pose as it was recorded: corrections are applied here. Pixels are (x, y) in a frame of `size_wh`."""

    def __init__(
        self,
        pose: Pose,
        size_wh: tuple[int, int],
        terrain: Terrains | None = None,
        corrections: Corrections = NO_CORRECTIONS,
        split_screen: bool = False,
    ) -> None:
        self.recorded = pose
        self._terrain = terrain
        self._corrections = corrections
        self._split_screen = split_screen
        self.pose = pose = corrections.apply(pose)
        self.origin: LatLon = (pose.lat or 0, pose.lon or 0)  # meaningful unless `lacks` is set
        self.lens_known = bool(pose.lens or pose.hfov) and not pose.fisheye and not split_screen
        # A field of view that was assumed, or given by the operator, is the one before zooming.
        zoom = 1 if self.recorded.hfov else pose.zoom or 1
        lens = pose.lens or pinhole(pose.hfov or _ASSUMED_HFOV, zoom * corrections.crop)
        self.camera = Camera(lens, size_wh, pose.yaw or 0, pose.pitch or 0, pose.roll or 0)

    @cached_property
    def footing(self) -> Footing | NoPosition:
        """The ground under this frame, or why none of its pixels can be placed."""
        pose = self.pose
        if pose.lat is None or pose.lon is None:
            return NoPosition("The aircraft's position is not known.")
        if pose.fisheye:
            return NoPosition("The lens is a fisheye, so where its pixels point is not known.")
        if self._split_screen:
            return NoPosition("The picture is a split screen, so where its pixels point is not known.")
        missing = [name for name, angle in (("tilt", pose.pitch), ("heading", pose.yaw)) if angle is None]
        if missing:
            return NoPosition(f"The telemetry lacks the camera's {' and '.join(missing)}.")
        terrain = self._terrain.near(self.origin) if self._terrain else None
        return footing(pose, self.camera.axes[2], terrain, self._corrections.takeoff, self._corrections.level)

    @property
    def lacks(self) -> str | None:
        return self.footing.reason if isinstance(self.footing, NoPosition) else None

    def locate(self, pixels: ArrayLike) -> list[Position | NoPosition]:
        rays = self.camera.rays(pixels)
        if isinstance(self.footing, NoPosition):
            return [self.footing] * len(rays)
        ranges = self.footing.ground.ranges(rays)
        miss = self.footing.ground.miss
        found: list[Position | NoPosition] = [
            NoPosition("The ray points above the horizon." if ray[2] >= 0 else miss) for ray in rays
        ]
        rows = np.flatnonzero(np.isfinite(ranges))
        rays, ranges = rays[rows], ranges[rows]
        lats, lons = to_degrees(self.origin, rays[:, 0] * ranges, rays[:, 1] * ranges)
        spreads = self._spreads(self.footing, rays, ranges)
        basis = self._basis(self.footing)
        for row, lat, lon, radius, spread in zip(rows, lats, lons, radius_90(spreads.sum(1)), spreads, strict=True):
            found[row] = Position(float(lat), float(lon), float(radius), basis, spread)
        return found

    def project(self, lat: ArrayLike, lon: ArrayLike) -> Floats:
        """The pixel at which each point on the ground would appear, inside the frame or not; NaN if at none."""
        east, north = to_metres(self.origin, lat, lon)
        if isinstance(self.footing, NoPosition):
            return np.full((*east.shape, 2), np.nan)
        return self.camera.pixels(np.stack([east, north, self.footing.ground.up(east, north)], axis=-1))

    def metres_per_pixel(self, pixel: tuple[float, float] | None = None) -> float | None:
        """Across the line of sight, at the frame's centre by default. Tilt, height and lens are enough for it."""
        if self.pose.pitch is None or not self.lens_known:
            return None
        under = self.footing
        if self.pose.yaw is None or self.pose.lat is None:
            under = footing(self.pose, self.camera.axes[2], None, None)
        if isinstance(under, NoPosition):
            return None
        rays = self.camera.rays(np.divide(self.camera.size_wh, 2) if pixel is None else pixel)
        depth = under.ground.ranges(rays)[0] * (rays[0] @ self.camera.axes[2])
        return float(depth / self.camera.focal_px[0]) if np.isfinite(depth) else None

    def person_px(self, pixel: tuple[float, float] | None = None) -> float | None:
        """A person's length in pixels."""
        resolution = self.metres_per_pixel(pixel)
        return PERSON_M / resolution if resolution else None

    def footprint(self, max_distance_m: float = 2000) -> list[LatLon] | None:
        """The outline of the ground in view, clockwise from the frame's top left; None if there is none."""
        points = self.outline(max_distance_m)
        if points is None:
            return None
        lats, lons = to_degrees(self.origin, *points.T)
        return list(zip(lats.tolist(), lons.tolist(), strict=True))

    def outline(self, max_distance_m: float) -> Floats | None:
        """The footprint in metres east and north of the aircraft. Rays that never land end at `max_distance_m`."""
        if isinstance(self.footing, NoPosition):
            return None
        per_side = 16 if isinstance(self.footing.ground, ModelledGround) else 4
        along = np.arange(4 * per_side) / per_side
        border = [np.interp(along, range(5), corners) for corners in ((0, 1, 1, 0, 0), (0, 0, 1, 1, 0))]
        rays = self.camera.rays(np.column_stack(border) * self.camera.size_wh)
        ranges = self.footing.ground.ranges(np.vstack([rays, self.camera.axes[2]]))
        if np.isnan(ranges).all():
            return None
        lowest = np.nanmin(ranges * np.append(rays[:, 2], self.camera.axes[2, 2]))
        level = np.where(rays[:, 2] < 0, abs(lowest) / np.maximum(-rays[:, 2], 1e-9), np.inf)
        ranges = np.where(np.isnan(ranges[:-1]), level, ranges[:-1])
        furthest = max_distance_m / np.maximum(np.hypot(rays[:, 0], rays[:, 1]), 1e-9)
        return rays[:, :2] * np.minimum(ranges, furthest)[:, None]

    def _spreads(self, under: Footing, rays: Floats, ranges: Floats) -> Floats:
        errors = uncertainty.Errors.of(self.recorded, self._corrections, under.height_error_m)
        ground_m = under.ground.error_m(rays[:, 0] * ranges, rays[:, 1] * ranges)
        parts = uncertainty.displacements(errors, self.camera.axes, self.camera.focal_px[0], rays, ranges, ground_m)
        lifts = uncertainty.lifts(rays)
        slide = lifts[:, 2] / np.maximum(-rays[:, 2], 0.02)
        if isinstance(under.ground, ModelledGround):
            # Slopes and ridges matter at the size of the error, so try rays that are out by that much.
            lift_m = _NINETY_PERCENT * np.sqrt(np.einsum("ni,npij,nj->n", lifts, parts, lifts))
            tried = np.concatenate([rays + sign * lifts * (lift_m / ranges)[:, None] for sign in (1, -1)])
            lengths = np.linalg.norm(tried, axis=1)
            slides = (under.ground.ranges(tried / lengths[:, None]) / lengths).reshape(2, -1) - ranges
            slides = np.where(np.isnan(slides), 2 * slide, slides * [[1], [-1]] / lift_m)
            slide = np.copysign(np.sqrt((slides**2).mean(axis=0)), slides.sum(axis=0))
        return uncertainty.on_the_ground(parts, rays, slide)

    def _basis(self, under: Footing) -> str:
        notes = [
            under.basis,
            _HEADING_BASIS[self._corrections.heading_source],
            "tilt from the operator" if self.recorded.pitch is None else "",
            "" if self.lens_known else "assumed lens",
        ]
        return ", ".join(filter(None, notes))
