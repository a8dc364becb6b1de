"""Grouping across photos, passes and aircraft."""

from dataclasses import replace
from datetime import timedelta

import cv2
import numpy as np
import pytest

from harrier.app.geo.earth import distance_m
from harrier.app.geo.view import View
from harrier.app.pipeline.grouping.grouper import Grouper
from tests.pipeline.aircraft import SIZE, START, lat_lon, photograph, pose_over
from tests.pipeline.painted import BLUE, RED, facts_of, paint


def add_photo(grouper, name, scene, x, y, gps_error=(0, 0), sensor="visible", **pose):
    recorded = pose_over(x + gps_error[0], y + gps_error[1], **pose)
    frame = facts_of(photograph(scene, pose_over(x, y, **pose)), sensor=sensor)
    return grouper.add(name, frame, View(recorded, SIZE), flight=name)


def miss_m(group, x, y):
    return distance_m((group.position.lat, group.position.lon), lat_lon(x, y))


def test_two_people_3_m_apart_stay_two_though_gps_puts_one_on_the_other(ground):
    scene, grouper = paint(ground, [(500, 500), (530, 500)]), Grouper()
    add_photo(grouper, "a", scene, 480, 480)
    alone = [group.position.error_m for group in grouper.groups()]
    add_photo(grouper, "b", scene, 560, 520, gps_error=(30, 0), yaw=170, time_s=300)
    add_photo(grouper, "c", scene, 500, 750, gps_error=(-30, 10), pitch=-60, height_m=34, time_s=900)
    left, right = sorted(grouper.groups(), key=lambda group: group.position.lon)
    assert (left.count, right.count) == (3, 3)
    assert max(miss_m(left, 500, 500), miss_m(right, 530, 500)) < 1.5
    assert left.position.error_m < min(alone)
    assert not left.trail


@pytest.mark.parametrize("gps_error", [(0, 0), (-30, 0)])
def test_a_new_person_is_not_swallowed_by_a_look_alike_nearby(ground, gps_error):
    grouper = Grouper()
    add_photo(grouper, "a", paint(ground, (500, 500)), 480, 480)
    add_photo(grouper, "b", paint(ground, (530, 500)), 480, 480, gps_error, time_s=600)
    assert len(grouper.groups()) == 2


def test_a_walker_in_a_series_of_photos_leaves_a_trail(ground):
    grouper = Grouper()
    for n in range(5):
        scene = paint(paint(ground, (500 + 40 * n, 500), RED), (560, 460), BLUE)
        add_photo(grouper, f"{n}.jpg", scene, 520 + 20 * n, 480, time_s=3 * n)
    walker, sitter = sorted(grouper.groups(), key=lambda group: -len(group.trail))
    assert (walker.count, len(walker.trail), sitter.count, sitter.trail) == (5, 5, 5, ())
    assert miss_m(walker, 660, 500) < 0.5


def test_a_walker_is_known_again_on_the_next_pass(ground):
    grouper = Grouper()
    for source, start_s in (("a.mp4", 0), ("b.mp4", 40)):
        for n in range(6):
            pose = pose_over(400 + 14 * start_s, 500, start_s + n)
            pixels = photograph(paint(ground, (400 + 14 * (start_s + n), 500), RED), pose)
            grouper.add(source, facts_of(pixels, n, n - 1 if n else None, (0, 0) if n else None), View(pose, SIZE))
    [walker] = grouper.groups()
    assert [point.utc for point in walker.trail] == sorted(point.utc for point in walker.trail)
    assert miss_m(walker, 400 + 14 * 45, 500) < 0.5


def test_wide_zoom_and_thermal_photos_of_one_moment_are_views_of_the_same_people(ground):
    spots, grouper = [(500, 500), (530, 500)], Grouper()
    add_photo(grouper, "wide", paint(ground, spots, RED), 500, 490)
    add_photo(grouper, "zoom", paint(ground, spots, RED), 500, 490, hfov=20)
    add_photo(grouper, "thermal", paint(np.zeros_like(ground), spots), 500, 490, (8, 0), "thermal", hfov=40)
    assert [group.count for group in grouper.groups()] == [3, 3]


def test_without_angles_there_is_only_the_aircrafts_position(ground):
    pose, grouper = replace(pose_over(500, 500), yaw=None, pitch=None), Grouper()
    [group] = grouper.add("a", facts_of(paint(ground[:270, :480], (99, 99))), View(pose, SIZE)).updated
    assert (group.position, group.seen_from) == (None, pose)
    assert "tilt and heading" in group.unplaced


def test_walkers_side_by_side_are_followed_by_the_cameras_clock_alone(ground):
    grouper = Grouper()
    for n in range(5):
        pose = replace(pose_over(520 + 20 * n, 480), utc=None)
        frame = facts_of(photograph(paint(ground, [(500 + 40 * n, 470), (500 + 40 * n, 500)], RED), pose))
        grouper.add(f"{n}.jpg", frame, View(pose, SIZE), clock=START.replace(tzinfo=None) + timedelta(seconds=3 * n))
    assert [(group.count, len(group.trail)) for group in grouper.groups()] == [(5, 5)] * 2
    assert max(map(miss_m, sorted(grouper.groups(), key=lambda g: -g.position.lat), (660, 660), (470, 500))) < 0.5


@pytest.mark.parametrize(
    ("spots", "counts"),
    [
        ([(500, 500), (500, 500), (540, 500)], [2, 1]),
        ([(500, 500), (540, 500), (540, 460), (540, 420)], [3, 1]),
        ([(420, 500), (460, 500), (500, 500), (500, 450)], [3, 1]),
    ],
    ids=["a rock, then a person", "a rock, then a walker", "a searcher, then someone off their course"],
)
def test_what_vanishes_from_photos_does_not_swallow_a_look_alike_that_appears(ground, spots, counts):
    grouper = Grouper()
    for n, spot in enumerate(spots):
        add_photo(grouper, f"{n}.jpg", paint(ground, spot), 480 + 20 * n, 480, time_s=3 * n)
    assert [group.count for group in grouper.groups()] == counts


@pytest.mark.parametrize(("warm_x", "counts"), [(510, [2]), (530, [1, 1])])
def test_someone_whom_only_the_thermal_lens_shows_is_not_taken_for_a_thing_3_m_off(ground, warm_x, counts):
    grouper = Grouper()
    add_photo(grouper, "wide", paint(ground, (500, 500), RED), 500, 490)
    add_photo(grouper, "thermal", paint(np.zeros_like(ground), (warm_x, 500)), 500, 490, sensor="thermal", hfov=40)
    assert [group.count for group in grouper.groups()] == counts


@pytest.mark.parametrize("gps", [True, False])
def test_overlapping_photos_without_angles_give_each_person_once(ground, gps):
    scene, grouper = paint(ground, [(500, 500), (530, 500), (1500, 500)]), Grouper()
    for n, (x, y, yaw) in enumerate([(480, 480, 0), (1480, 480, 0), (560, 520, 170), (470, 560, 75)]):
        pose = pose_over(x, y, yaw=yaw)
        view = View(replace(pose, yaw=None, pitch=None), SIZE) if gps else None
        grouper.add(f"{n}.jpg", facts_of(photograph(scene, pose)), view)
    assert [(group.count, group.position) for group in grouper.groups()] == [(3, None), (3, None), (1, None)]


@pytest.mark.parametrize(("step", "sinks"), [(400, True), (0, False)])
def test_a_speck_sinks_in_photos_of_snow_once_the_aircraft_has_moved(ground, step, sinks):
    frame, grouper = facts_of(paint(np.full_like(ground[:270, :480], 170), (99, 99))), Grouper()
    for n in range(4):
        grouper.add(f"{n}.jpg", frame, View(pose_over(500 + step * n, 500, 5 * n), SIZE))
    assert {group.fixed_on_lens for group in grouper.groups()} == {sinks}


def test_a_searcher_on_the_next_pass_is_not_taken_for_one_who_walks_abreast(ground):
    grouper = Grouper()
    for source, start_s, y in (("a.mp4", 0, 460), ("b.mp4", 20, 560)):
        for n in range(6):
            pose = pose_over(400 + 14 * start_s, 500, start_s + n)
            pixels = photograph(paint(ground, (400 + 14 * (start_s + n), y), RED), pose)
            grouper.add(source, facts_of(pixels, n, n - 1 if n else None, (0, 0) if n else None), View(pose, SIZE))
    assert [(group.count, bool(group.trail)) for group in grouper.groups()] == [(6, True)] * 2


def test_a_slow_walker_has_a_trail_though_the_aircraft_turns_about(ground):
    grouper, middle = Grouper(), np.divide(SIZE, 2)
    turn = tuple(np.vstack([cv2.getRotationMatrix2D(middle, 30, 1), (0, 0, 1)]).ravel())
    for n in range(13):
        pose = pose_over(500, 500, n, yaw=30 * n)
        pixel = View(pose, SIZE).project(*lat_lon(470 + 5 * n, 500))
        frame = facts_of(paint(photograph(ground, pose), pixel, RED), n, n - 1 if n else None)
        grouper.add("a.mp4", replace(frame, motion=turn if n else None), View(pose, SIZE))
    [walker] = grouper.groups()
    assert walker.trail and miss_m(walker, 530, 500) < 0.5
