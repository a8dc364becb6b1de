import math
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harrier.app.geo.camera import Camera
from harrier.app.geo.corrections import Corrections, find_takeoff
from harrier.app.geo.earth import distance_m, to_degrees, to_metres
from harrier.app.geo.landmark import heading_from_landmark
from harrier.app.geo.pose import Lens, Pose
from harrier.app.geo.position import NoPosition, fuse
from harrier.app.geo.view import View
from harrier.errors import HarrierError

HERE = (45.0, 9.0)
SIZE = (2000, 1000)
CENTRE = (1000, 500)
POSE = Pose(lat=45.0, lon=9.0, height_m=100, yaw=0, pitch=-90, roll=0, hfov=90)
BARREL = Lens(0.668, 0.667, -0.001, 0.004, -0.267, 0.112, 0.0009, 0.0001, -0.033)


def place(pixel=CENTRE, terrain=None, corrections=None, **changes):
    return View(replace(POSE, **changes), SIZE, terrain, corrections or Corrections()).locate(pixel)[0]


def offset(position):
    return tuple(map(float, to_metres(HERE, position.lat, position.lon)))


@pytest.mark.parametrize(
    ("pixel", "changes", "east_north"),
    [
        (CENTRE, {}, (0, 0)),
        ((2000, 0), {}, (100, 50)),
        ((2000, 0), {"yaw": 90}, (50, -100)),
        ((2000, 0), {"yaw": 180, "roll": 180}, (100, 50)),
        ((2000, 500), {"roll": 90}, (0, -100)),
        (CENTRE, {"yaw": -90, "pitch": -45}, (-100, 0)),
        (CENTRE, {"pitch": -135}, (0, -100)),
        (CENTRE, {"pitch": -30, "range_m": 60}, (0, 51.96)),
    ],
)
def test_pixels_land_where_trigonometry_says(pixel, changes, east_north):
    assert offset(place(pixel, **changes)) == pytest.approx(east_north, abs=0.01)


@given(st.floats(0, 2000), st.floats(0, 1000), st.floats(-180, 180), st.floats(-90, -55), st.floats(-10, 10))
def test_locating_and_projecting_are_inverses_across_the_antimeridian(x, y, yaw, pitch, roll):
    view = View(replace(POSE, lon=179.9999, yaw=yaw, pitch=pitch, roll=roll, lens=BARREL), SIZE)
    [found] = view.locate((x, y))
    assert abs(found.lon) <= 180
    assert view.project(found.lat, found.lon) == pytest.approx((x, y), abs=0.05)


def test_distortion_agrees_with_opencv():
    camera = Camera(BARREL, SIZE, 0, 0, 0)
    local = np.array([[0.7, 0.35, 1], [-0.4, 0.1, 1]])
    matrix = np.array([[0.668 * 2000, 0, 998], [0, 0.667 * 2000, 508], [0, 0, 1]])
    expected = cv2.projectPoints(local, np.zeros(3), np.zeros(3), matrix, np.array([-0.267, 0.112, 9e-4, 1e-4, -0.033]))
    assert camera.pixels(local @ camera.axes) == pytest.approx(expected[0].reshape(-1, 2))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"pitch": 5}, "above the horizon"),
        ({"pitch": -1}, "close to the horizon"),
        ({"lat": None, "lon": None}, "position"),
        ({"yaw": None}, "heading"),
        ({"pitch": None}, "tilt"),
        ({"height_m": None, "altitude_m": 900}, "terrain model"),
        ({"height_m": -3}, "no higher"),
    ],
)
def test_no_position_is_invented(changes, reason):
    assert reason in place(**changes).reason


def test_the_radius_grows_with_range_slant_and_doubt():
    usual = place((1500, 300), pitch=-60).error_m
    for worse in ({"height_m": 200}, {"pitch": -35}, {"fix_error_m": 12}, {"hfov": None}):
        assert place((1500, 300), **{"pitch": -60, **worse}).error_m > usual


def test_corrections_fill_and_turn_the_pose():
    corrections = Corrections(heading_offset=90, tilt=-45, clock_offset_s=60)
    found = place(pitch=None, corrections=corrections)
    assert offset(found) == pytest.approx((100, 0), abs=0.01)
    assert "tilt from the operator" in found.basis
    corrected = corrections.apply(replace(POSE, utc=datetime(2026, 1, 1, tzinfo=UTC)))
    assert (corrected.pitch, corrected.utc.minute) == (-90, 1)


def test_takeoff_is_known_only_from_a_start_on_the_ground():
    assert find_takeoff([Pose(height_m=0), replace(POSE, height_m=0.2), POSE]) == HERE
    assert find_takeoff([POSE, replace(POSE, height_m=0)]) is None
    over_a_valley = [replace(POSE, lat=45 + step * 1e-4, height_m=0.8 + step) for step in range(5)]
    assert find_takeoff(over_a_valley) is None


def test_without_terrain_a_great_height_may_be_the_hillsides():
    found = place(pitch=-45, height_m=450)
    assert offset(found)[1] - found.error_m < 150
    assert place(pitch=-45, height_m=450, corrections=Corrections(takeoff=HERE)).error_m < 100


def test_a_landmark_gives_back_the_compass_error():
    pose = replace(POSE, yaw=170, pitch=-50)
    truth = place((300, 200), yaw=190, pitch=-50)
    solved = heading_from_landmark(pose, SIZE, (300, 200), (truth.lat, truth.lon), Corrections(heading_offset=7))
    assert (solved.heading_offset, solved.heading_source) == (pytest.approx(20), "landmark")
    with pytest.raises(HarrierError, match="under the aircraft"):
        heading_from_landmark(POSE, SIZE, CENTRE, (45.00001, 9), Corrections())


def test_resolution_needs_neither_fix_nor_heading():
    assert View(Pose(height_m=100, pitch=-90, hfov=90), SIZE).person_px() == pytest.approx(17)
    assert View(replace(POSE, pitch=-30), SIZE).metres_per_pixel() == pytest.approx(0.2)
    assert View(replace(POSE, hfov=None), SIZE).metres_per_pixel() is None


def test_a_footprint_stops_short_of_the_horizon():
    east, north = to_metres(HERE, *np.transpose(View(POSE, SIZE).footprint()))
    assert (np.ptp(east), np.ptp(north)) == pytest.approx((200, 100))
    assert max(distance_m(HERE, p) for p in View(replace(POSE, pitch=-5), SIZE).footprint(800)) == pytest.approx(800)
    assert View(replace(POSE, pitch=60), SIZE).footprint() is None


def test_the_radius_holds_nine_in_ten_of_simulated_errors(make_terrain):
    terrain = make_terrain(lambda east, north: 500 + 0.2 * east + 12 * np.sin(north / 50))
    rng, takeoff, inside = np.random.default_rng(1), Corrections(takeoff=HERE), []
    for _ in range(400):
        true = replace(POSE, yaw=rng.uniform(0, 360), pitch=rng.uniform(-90, -50), hfov=70)
        lat, lon = to_degrees(HERE, *rng.normal(0, 2, 2))
        errors = {"yaw": 4, "pitch": 0.7, "roll": 0.7, "height_m": 2, "hfov": 2.2}
        told = replace(true, lat=lat, lon=lon, **{k: getattr(true, k) + rng.normal(0, v) for k, v in errors.items()})
        pixel = rng.uniform((0, 0), SIZE)
        truth, found = (View(pose, SIZE, terrain, takeoff).locate(pixel)[0] for pose in (true, told))
        inside.append(distance_m((truth.lat, truth.lon), (found.lat, found.lon)) <= found.error_m)
    assert 0.86 <= np.mean(inside) <= 0.96


def test_repeating_a_view_keeps_its_bias():
    one = place(pitch=-60, range_m=115)
    many = fuse([one] * 1000)
    assert 0.9 * one.error_m < many.error_m < one.error_m
    assert fuse([one] * 4, flights=range(4)).error_m < 0.6 * one.error_m


def test_other_flights_do_not_average_away_the_ground():
    one = place(pitch=-45)
    assert fuse([one] * 50, flights=range(50)).error_m > 0.95 * one.error_m


def test_views_from_two_sides_cross_at_the_truth():
    """The ground is 20 m lower than supposed, so each view falls short."""
    south, west = to_degrees(HERE, 0, -120), to_degrees(HERE, -120, 0)
    views = [place(lat=south[0], pitch=-45), place(lon=west[1], yaw=90, pitch=-45)]
    fused = fuse(views)
    assert math.hypot(*offset(fused)) < 0.4 * math.hypot(*offset(views[0]))
    assert fused.error_m < views[0].error_m


def test_poor_views_do_not_spoil_a_good_one_and_disagreement_widens():
    good, poor = place(), place(lat=44.998, pitch=-25)
    assert fuse([good, *[poor] * 200]).error_m < 1.1 * good.error_m
    assert fuse([good, place(lat=45.0004)]).error_m > 22


def test_many_pixels_keep_their_order():
    found = View(replace(POSE, pitch=-10), SIZE).locate([(1000, 0), (1000, 900)])
    assert [isinstance(one, NoPosition) for one in found] == [True, False]
    assert View(POSE, SIZE).locate([]) == []


def test_flat_ground_loads_no_gis_library():
    code = "import sys, harrier.app.geo.view, harrier.app.geo.coverage, harrier.app.geo.typed_position;"
    code += "sys.exit(bool({'pyproj', 'rasterio', 'shapely'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_cropped_video_mode_narrows_the_recorded_lens():
    pose = Pose(lat=46.5, lon=8.25, height_m=50, yaw=0, pitch=-90, hfov=90)
    assert View(pose, (400, 300), corrections=Corrections(crop=1.25)).metres_per_pixel() == pytest.approx(80 / 400)
