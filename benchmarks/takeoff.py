"""How often the radius holds when the take-off point is unknown: python benchmarks/takeoff.py [FOLDER OF DRONE FILES]

Flights are simulated over real terrain, with a compass error of 4°, and half of them have a barometer's altitude.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from harrier.app.geo.corrections import Corrections
from harrier.app.geo.earth import distance_m, to_degrees
from harrier.app.geo.pose import Pose
from harrier.app.geo.position import Position
from harrier.app.geo.terrain import Terrain
from harrier.app.geo.view import View

STEEP = 0.08  # the least slope from pilot to aircraft


def misses_and_radii(terrain: Terrain, pilot_m: float, flights: int = 300, seed: int = 0) -> np.ndarray:
    random, found = np.random.default_rng(seed), []
    west, south, east, north = terrain.bounds
    while len(found) < flights:
        lat, lon, bearing = random.uniform((south, west, 0), (north, east, 2 * np.pi)).tolist()
        pilot = to_degrees((lat, lon), pilot_m * np.sin(bearing), pilot_m * np.cos(bearing))
        below, takeoff = float(terrain.elevation(lat, lon)), float(terrain.elevation(*pilot))
        if not abs(below - takeoff) >= STEEP * pilot_m:
            continue
        above_m, yaw = random.uniform((50, 0), (120, 360)).tolist()
        true = Pose(lat=lat, lon=lon, height_m=above_m, yaw=yaw, pitch=-50, roll=0, hfov=70)
        recorded = replace(true, yaw=yaw + random.normal(0, 4), height_m=below + above_m - takeoff)
        if len(found) % 2:
            altitude_m = below + above_m + 35 * random.standard_t(4)
            recorded = replace(recorded, altitude_m=altitude_m, altitude_datum="sea_level")
        [truth] = View(true, (200, 100), terrain, Corrections(takeoff=(lat, lon))).locate((100, 50))
        [place] = View(recorded, (200, 100), terrain).locate((100, 50))
        if isinstance(truth, Position) and isinstance(place, Position):
            found.append((distance_m((truth.lat, truth.lon), (place.lat, place.lon)), place.error_m))
    return np.transpose(found)


def main(drone: Path) -> None:
    print("| Terrain | Pilot's distance | Median error | Median radius | Inside the radius |\n|---|---|---|---|---|")
    for name in ("catalina_arizona", "salt_lake"):
        terrain = Terrain(drone / "dem" / f"{name}_1arcsec.tif")
        for pilot_m in (150, 1000, 2000):
            misses, radii = misses_and_radii(terrain, pilot_m)
            figures = f"{np.median(misses):.0f} m | {np.median(radii):.0f} m | {np.mean(misses <= radii):.0%}"
            print(f"| {name} | {pilot_m} m | {figures} |")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data/drone"))
