import math

import pytest

from harrier.app.geo.corrections import Corrections
from harrier.app.geo.earth import to_degrees
from harrier.app.geo.landmark import level_from_landmark, shift_from_landmark
from harrier.app.geo.pose import Pose
from harrier.app.geo.view import View
from harrier.errors import HarrierError

HERE, CENTRE = (46.5, 8.25), (200, 150)


def at(east, north):
    return tuple(map(float, to_degrees(HERE, east, north)))


def view(east=0, **changes):
    return View(Pose(0, *at(east, 0), **{"height_m": 50, "yaw": 0, "pitch": -90, "hfov": 70} | changes), (400, 300))


def test_a_landmark_gives_the_height_without_a_heading():
    level = level_from_landmark(view(pitch=-30, yaw=None), CENTRE, at(200, 0), Corrections())
    assert level.takeoff_above_m == pytest.approx(200 * math.tan(math.radians(30)) - 50, abs=0.1)
    assert 2 < level.error_m < 6


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"pitch": -2}, "horizon"), ({"pitch": 5}, "above"), ({}, "under"), ({"pitch": -45, "hfov": None}, "lacks")],
)
def test_no_height_comes_from_a_landmark_that_cannot_tell_it(changes, words):
    with pytest.raises(HarrierError, match=words):
        level_from_landmark(view(**changes), CENTRE, at(0, 100), Corrections())


def test_a_landmark_gives_the_clock_of_a_moving_aircraft():
    assert shift_from_landmark(lambda s: view(8 * s), CENTRE, at(-60, 2)) == pytest.approx(-7.5, abs=0.2)


@pytest.mark.parametrize(
    ("flight", "words"),
    [
        (lambda s: view(58), "too many moments"),
        (lambda s: view(8 * abs(s)), "too many moments"),
        (lambda s: view(8 * s) if s < 7 else None, "telemetry ends"),
        (lambda s: view(8 * s, yaw=None), "cannot place"),
    ],
)
def test_no_clock_comes_from_a_landmark_that_cannot_tell_it(flight, words):
    with pytest.raises(HarrierError, match=words):
        shift_from_landmark(flight, CENTRE, at(60, 0))
