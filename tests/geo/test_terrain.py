import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from rasterio.transform import from_origin

from harrier.app.geo.corrections import Corrections
from harrier.app.geo.earth import to_degrees, to_metres
from harrier.app.geo.geoid import geoid_height_m
from harrier.app.geo.mosaic import Atlas
from harrier.app.geo.pose import Pose
from harrier.app.geo.terrain import Terrain, TerrainError
from harrier.app.geo.view import View

HERE = (45.0, 9.0)
POSE = Pose(lat=45.0, lon=9.0, height_m=100, yaw=90, pitch=-45, roll=0, hfov=70)
GEOID_M = geoid_height_m(*HERE)


def centre_of(terrain, takeoff=None, **changes):
    return View(replace(POSE, **changes), (200, 100), terrain, Corrections(takeoff=takeoff)).locate((100, 50))[0]


def east_of(position):
    return float(to_metres(HERE, position.lat, position.lon)[0])


def level(east, north):
    return 300


@pytest.mark.parametrize(
    ("crs", "cell", "centre", "unit", "per_metre"),
    [
        ("EPSG:32632", 5, HERE, None, 1),
        ("EPSG:4326", 1e-4, HERE, None, 1),
        ("EPSG:4326", 1e-4, (-17, 180), None, 1),
        ("EPSG:3857", 8, HERE, None, 1),
        ("EPSG:3035", 5, HERE, None, 1),
        ("EPSG:32632", 5, HERE, "ft", 1 / 0.3048),
        ("EPSG:2232", 15, (39.5, -105.5), None, 1 / 0.3048),
        ("EPSG:2232", 15, (39.5, -105.5), "metre", 1),
        ("EPSG:2232+5703", 15, (39.5, -105.5), None, 1),
        ("EPSG:26913+6360", 5, (39.5, -105.5), None, 1 / 0.3048),
    ],
)
def test_any_coordinate_system_and_unit(make_terrain, crs, cell, centre, unit, per_metre):
    terrain = make_terrain(lambda e, n: (300 + 0.2 * e - 0.1 * n) * per_metre, crs, cell, centre=centre, unit=unit)
    east, north = np.random.default_rng(0).uniform(-600, 600, (2, 500))
    assert terrain.elevation(*to_degrees(centre, east, north)) == pytest.approx(
        300 + 0.2 * east - 0.1 * north, abs=0.02
    )
    assert np.isnan(terrain.elevation(-centre[0], centre[1] - 100))


def test_a_ray_stops_at_the_first_ridge(make_terrain):
    terrain = make_terrain(lambda east, north: 300 + 80 * (abs(east - 50) < 10), cell=1)
    assert east_of(centre_of(terrain)) == pytest.approx(40, abs=1)


def test_a_slope_above_the_aircraft_is_met(make_terrain):
    terrain = make_terrain(lambda east, north: 300 + (east - 20).clip(0))
    assert east_of(centre_of(terrain, HERE, pitch=10)) == pytest.approx(145.7, abs=0.1)


@pytest.mark.parametrize(("void", "nodata"), [(np.nan, None), (-9999, None), (0, 0)])
def test_no_position_in_a_hole_or_off_the_model(make_terrain, void, nodata):
    terrain = make_terrain(lambda east, north: np.where(abs(east - 100) < 30, void, 300), nodata=nodata)
    assert "inside the terrain model" in centre_of(terrain).reason
    assert "inside the terrain model" in centre_of(terrain, pitch=-5).reason
    assert "does not cover" in centre_of(terrain, lat=46).reason
    assert east_of(centre_of(terrain, pitch=-30)) == pytest.approx(173.2, abs=0.1)


def test_height_above_takeoff_beats_a_barometric_altitude(make_terrain):
    terrain = make_terrain(lambda east, north: 300 - 0.2 * east)
    guessed = centre_of(terrain, altitude_m=470, altitude_datum="sea_level")
    known = centre_of(terrain, to_degrees(HERE, -100, 0), altitude_m=470, altitude_datum="sea_level")
    assert east_of(known) == pytest.approx(150, abs=0.1)
    assert east_of(guessed) == pytest.approx(125, abs=15)
    assert known.error_m < 25 < guessed.error_m
    assert east_of(centre_of(make_terrain(level), altitude_m=270, altitude_datum="sea_level")) == pytest.approx(
        100, abs=0.1
    )


@pytest.mark.parametrize(("height_m", "altitude_m"), [(380, 1090), (380, None), (-150, 1050), (900, 1080)])
def test_an_aircraft_that_followed_a_mountainside_is_within_its_radius(make_terrain, height_m, altitude_m):
    """It is 80 m above the ground, a kilometre or more from its pilot."""
    terrain = make_terrain(lambda east, north: 1000 + 0.3 * north, cell=30)
    found = centre_of(terrain, height_m=height_m, altitude_m=altitude_m, altitude_datum="sea_level")
    assert abs(east_of(found) - 80) < found.error_m


def test_a_take_off_point_off_the_model_or_on_a_slope_widens_the_radius(make_terrain):
    terrain = make_terrain(level)
    assert centre_of(terrain, to_degrees(HERE, -2000, 0)).error_m > 100
    bank = make_terrain(lambda east, north: 300 + (east + 100).clip(-8, 8) - 8, cell=1)
    on_the_bank = centre_of(bank, to_degrees(HERE, -100, 0), height_m=28)
    assert on_the_bank.error_m > 1.2 * centre_of(bank, HERE, height_m=20).error_m


def test_a_lone_altitude_is_a_barometers_or_a_height(make_terrain):
    lone = {"time_s": 1, "height_m": None}
    assert centre_of(make_terrain(level), altitude_m=400, **lone).error_m > 60
    assert east_of(centre_of(make_terrain(lambda east, north: 900), altitude_m=60, **lone)) == pytest.approx(
        60, abs=0.1
    )


def test_a_range_that_contradicts_the_altitude_is_doubted(make_terrain):
    found = centre_of(make_terrain(level), height_m=None, altitude_m=400, altitude_datum="sea_level", range_m=566)
    assert abs(east_of(found) - 100) < found.error_m


def test_a_public_model_stays_at_sea_level_when_the_pilot_stood_far_below(make_terrain):
    terrain = make_terrain(lambda east, north: 300 + 0.1 * north, cell=30)
    found = centre_of(terrain, height_m=170, altitude_m=400 + GEOID_M, altitude_datum="ellipsoid", fix_error_m=0.1)
    assert (east_of(found), found.error_m < 15) == (pytest.approx(100, abs=0.1), True)


@pytest.mark.parametrize("survey_offset", [0, GEOID_M])
def test_a_public_model_shows_a_drone_surveys_datum(make_terrain, survey_offset):
    def slope(east, north):
        return 300 + 0.3 * north

    def surveyed(east, north):
        return np.where(np.hypot(east, north) < 240, slope(east, north) + survey_offset + 20 * (east < -100), np.nan)

    survey = make_terrain(surveyed, cell=0.83, cells=600)
    assert survey.drone_survey
    atlas = Atlas([survey, make_terrain(slope, cell=30)])
    found = centre_of(atlas, altitude_m=400 + GEOID_M, altitude_datum="ellipsoid", fix_error_m=0.1)
    assert (east_of(found), found.error_m < 15) == (pytest.approx(100, abs=0.1), True)


def test_a_laser_beats_the_barometer(make_terrain):
    found = centre_of(make_terrain(level), range_m=70.71)
    assert (east_of(found), found.basis) == (pytest.approx(50, abs=0.1), "terrain model, laser range")


@pytest.mark.parametrize("cell", [0.8, 30])
@pytest.mark.parametrize("model_offset", [0, GEOID_M, -70])
def test_rtk_altitude_finds_the_models_datum(make_terrain, cell, model_offset):
    terrain = make_terrain(lambda east, north: 300 + model_offset, cell=cell)
    found = centre_of(terrain, altitude_m=400 + GEOID_M, altitude_datum="ellipsoid", fix_error_m=0.1)
    assert east_of(found) == pytest.approx(100, abs=0.1)


@pytest.mark.parametrize(("crs", "east"), [("EPSG:4326", 100), ("EPSG:4326+5773", 100), ("EPSG:4979", 100 + GEOID_M)])
def test_an_altitude_alone_is_moved_to_the_models_datum(make_terrain, crs, east):
    terrain = make_terrain(level, crs, 1e-4)
    found = centre_of(terrain, height_m=None, altitude_m=400 + GEOID_M, altitude_datum="ellipsoid")
    assert east_of(found) == pytest.approx(east, abs=0.1)
    assert "under the" in centre_of(terrain, height_m=None, altitude_m=200).reason


def test_the_geoid_has_its_published_heights():
    for place, height in {(0, 0): 17.16, (38.628155, -90.220845): -31.63, (-14.621217, -54.978886): -2.97}.items():
        assert geoid_height_m(*place) == pytest.approx(height, abs=0.15)


def test_a_huge_model_is_not_loaded_whole(tmp_path):
    corner = from_origin(400_000, 5_050_000, 1, 1)
    size = {"width": 150_000, "height": 150_000, "count": 1, "dtype": "float32", "tiled": True, "sparse_ok": True}
    rasterio.open(tmp_path / "a.tif", "w", "GTiff", crs="EPSG:32632", transform=corner, **size).close()
    tracemalloc.start()
    found = centre_of(pickle.loads(pickle.dumps(Terrain(tmp_path / "a.tif"))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert east_of(found) == pytest.approx(100, abs=0.1)
    assert peak < 30e6


def test_a_raster_reads_no_other_file(make_terrain, tmp_path):
    real = make_terrain(level).path
    (tmp_path / "upload.tif").write_text(
        '<VRTDataset rasterXSize="9" rasterYSize="9"><SRS>EPSG:4326</SRS><GeoTransform>9,1,0,45,0,-1</GeoTransform>'
        f'<VRTRasterBand dataType="Float32" band="1"><SimpleSource><SourceFilename>{real}</SourceFilename>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )
    with pytest.raises(TerrainError, match="not a GeoTIFF"):
        Terrain(tmp_path / "upload.tif")
    sidecar = '<PAMDataset><PAMRasterBand band="1"><Offset>50</Offset></PAMRasterBand></PAMDataset>'
    real.with_suffix(".tif.aux.xml").write_text(sidecar)
    assert Terrain(real).elevation(*HERE) == 300


def test_wrong_files_are_named(make_terrain, tmp_path):
    (tmp_path / "cut.tif").write_bytes(make_terrain(level).path.read_bytes()[:100_000])
    corner = from_origin(400_000, 5_050_000, 1, 1)
    rasterio.open(tmp_path / "photo.tif", "w", "GTiff", 9, 9, 3, "EPSG:32632", corner, "uint8").close()
    rasterio.open(tmp_path / "lost.tif", "w", "GTiff", 9, 9, 1, None, corner, "int16").close()
    rasterio.open(tmp_path / "mixed.tif", "w", "GTiff", 9, 9, 1, "EPSG:4326", corner, "int16").close()
    for name, cause in {"cut": "cut short", "photo": "picture", "lost": "where on Earth", "mixed": "not fit"}.items():
        with pytest.raises(TerrainError, match=cause):
            Terrain(tmp_path / f"{name}.tif")


def test_fine_lidar_is_not_taken_to_be_in_an_rtk_aircrafts_datum(make_terrain):
    """On this slope either reading has ground at the height of the take-off."""
    lidar = make_terrain(lambda east, north: 300 + 0.3 * north, cell=0.5, cells=1200)
    found = centre_of(lidar, altitude_m=400 + GEOID_M, altitude_datum="ellipsoid", fix_error_m=0.1)
    assert not lidar.drone_survey
    assert east_of(found) == pytest.approx(100, abs=0.5)
    assert found.error_m > GEOID_M * 0.9


def test_an_atlas_joins_tiles_and_prefers_the_finest_product(make_terrain):
    beside = tuple(map(float, to_degrees(HERE, 300, 0)))
    tiles = [
        make_terrain(level, cells=90, centre=centre)
        for centre in (tuple(map(float, to_degrees(HERE, -140, 0))), beside)
    ]
    atlas = Atlas([make_terrain(lambda east, north: 250, cell=30), *tiles])
    assert east_of(centre_of(atlas, HERE)) == pytest.approx(100, abs=0.1)
    assert atlas.near(HERE).elevation(*beside) == 300
    assert atlas.near((45.02, 9.0)).cell_m == pytest.approx(30, abs=0.1)
    assert atlas.near((46.0, 9.0)) is None


def test_zoom_narrows_an_assumed_or_given_lens_and_a_fisheye_is_not_guessed():
    def focal(corrections=Corrections(), **changes):  # noqa: B008
        return View(replace(POSE, **changes), (200, 100), None, corrections).camera.focal_px[0]

    assert focal(hfov=None, zoom=4) == pytest.approx(4 * focal(hfov=None))
    assert focal(Corrections(hfov=50), hfov=None, zoom=2) == pytest.approx(2 * focal(hfov=50))
    assert focal(zoom=4) == focal()
    assert "fisheye" in centre_of(None, hfov=None, fisheye=True).reason
