from benchmarks.takeoff import misses_and_radii
from harrier.app.geo.terrain import Terrain


def test_the_radius_holds_far_from_an_unknown_pilot(shared_data):
    misses, radii = misses_and_radii(Terrain(shared_data / "drone/dem/salt_lake_1arcsec.tif"), 1500, 100, seed=1)
    assert (misses <= radii).mean() >= 0.88
