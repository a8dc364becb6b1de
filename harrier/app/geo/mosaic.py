"""Several terrain models as one. Heights from different products never mix: the seam would be a cliff."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from harrier.app.geo.earth import Floats, LatLon, to_degrees
from harrier.app.geo.geoid import geoid_height_m
from harrier.app.geo.pose import AltitudeDatum
from harrier.errors import HarrierError

PUBLIC_MODEL_CELL_M = 5.0  # drone surveys are never this coarse
_SAME_PRODUCT = 1.25  # the ratio of cell sizes, which in degrees change with latitude
_OVERLAP = 12  # of 49 samples
_AROUND = np.mgrid[-100:101:50, -100:101:50].reshape(2, -1).astype(float)  # metres


class Heights(Protocol):
    """A `terrain.Terrain`, or a Mosaic of them."""

    bounds: tuple[float, float, float, float]  # west, south, east, north
    cell_m: float
    error_m: float
    drone_survey: bool

    @property
    def datum(self) -> AltitudeDatum | None: ...

    def elevation(self, lat: ArrayLike, lon: ArrayLike) -> Floats: ...


class Terrains(Protocol):
    """A `terrain.Terrain`, or an Atlas."""

    def near(self, place: LatLon) -> Heights | None: ...


class Mosaic:
    """Neighbouring tiles of one product."""

    def __init__(self, first: Heights, others: Sequence[Heights]) -> None:
        self.tiles, self._others = [first], others
        self.bounds, self.drone_survey = first.bounds, first.drone_survey
        self.cell_m, self.error_m = first.cell_m, first.error_m

    @cached_property
    def datum(self) -> AltitudeDatum | None:
        """A fine model that names none shows it by lying level with a public one, or a geoid's height from it."""
        if self.tiles[0].datum or self.cell_m >= PUBLIC_MODEL_CELL_M:
            return self.tiles[0].datum
        west, south, east, north = self.bounds
        lat, lon = np.meshgrid(np.linspace(south, north, 9)[1:-1], np.linspace(west, east, 9)[1:-1])
        geoid_m = geoid_height_m(lat.mean(), lon.mean())
        for other in self._others:
            if (other.datum or other.cell_m >= PUBLIC_MODEL_CELL_M) and abs(geoid_m) > 3 * other.error_m:
                rises = self.elevation(lat, lon) - Mosaic(other, ()).elevation(lat, lon)
                if np.isfinite(rises).sum() >= _OVERLAP:
                    # The lower quartile, because only one of the two may have the trees in it.
                    geoids = np.nanquantile(rises, 0.25) / geoid_m + (other.datum == "ellipsoid")
                    if min(abs(geoids), abs(geoids - 1)) < 0.3:
                        return "ellipsoid" if geoids > 0.5 else "sea_level"
        return None

    def takes(self, tile: Heights) -> bool:
        alike = tile.datum == self.tiles[0].datum and tile.cell_m <= _SAME_PRODUCT * self.cell_m
        return alike and not (tile.drone_survey or self.drone_survey)

    def elevation(self, lat: ArrayLike, lon: ArrayLike) -> Floats:
        heights = np.full(np.shape(lat), np.nan)
        for tile in self.tiles:
            if (unknown := np.isnan(heights)).any():
                with suppress(HarrierError):  # a damaged part is a hole, and must not stop footage being searched
                    heights[unknown] = tile.elevation(np.asarray(lat)[unknown], np.asarray(lon)[unknown])
        return heights


class Atlas:
    """All of a search's models. Far from every one of them, it is as if there were none."""

    def __init__(self, models: Sequence[Heights]) -> None:
        self._products: list[Mosaic] = []
        for model in sorted(models, key=lambda model: model.cell_m):
            if product := next((product for product in self._products if product.takes(model)), None):
                product.tiles.append(model)
            else:
                self._products.append(Mosaic(model, models))

    def near(self, place: LatLon) -> Heights | None:
        """The finest product under the aircraft, or else the finest that it may be looking into."""
        for east, north in (np.zeros((2, 1)), _AROUND):
            for product in self._products:
                if np.isfinite(product.elevation(*to_degrees(place, east, north))).any():
                    return product
        return None
