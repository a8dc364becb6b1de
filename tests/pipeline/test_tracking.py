"""Grouping within a video that has no telemetry."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from harrier.app.pipeline.appearance import describe
from harrier.app.pipeline.facts import AnalysedFrame, Detection
from harrier.app.pipeline.grouping.glimpse import glimpses_in
from harrier.app.pipeline.grouping.grouper import Grouper
from harrier.app.pipeline.grouping.tracker import Tracker
from tests.pipeline.painted import BLUE, RED, WHITE, facts_of, paint

WIDTH, HEIGHT = 480, 270


def film(ground, lefts, figures, step_s=1.0, motion=True, **detector):
    """The window's left edge at each look; `figures(n)` gives ((x, y), colour) pairs on the ground at look n."""
    frames = []
    for n, left in enumerate(lefts):
        pixels = ground[:HEIGHT, left : left + WIDTH]
        for (x, y), colour in figures(n):
            pixels = paint(pixels, (x - left, y), colour)
        shift = (lefts[n - 1] - left, 0) if n and motion else None
        frames.append(facts_of(pixels, n * step_s, (n - 1) * step_s if n else None, shift, **detector))
    return frames


def grouped(frames):
    grouper = Grouper()
    for frame in frames:
        grouper.add("a.mp4", frame)
    return grouper


def partition(grouper):
    return {frozenset(grouper.members(group.key)) for group in grouper.groups()}


@pytest.fixture(scope="module")
def crowd(ground):
    """Identical figures in rows, spaced exactly one step apart, a fifth of them missed in each look."""
    spots, chance = [(x, y) for x in range(510, 1500, 30) for y in (100, 130, 160)], random.Random(1)
    return spots, film(ground, range(0, 1900, 120), lambda n: [(s, WHITE) for s in spots if chance.random() > 0.2])


def test_a_crowd_gives_each_person_once(crowd):
    spots, frames = crowd

    def spot_of(key):
        x, y, w, h = frames[int(key.time_s)].detections[key.number].box
        return min(spots, key=lambda spot: abs(spot[0] - x - w / 2 - 120 * key.time_s) + abs(spot[1] - y - h / 2))

    people = [{spot_of(key) for key in members} for members in partition(grouped(frames))]
    assert all(len(each) == 1 for each in people)
    assert len(people) == len(set.union(*people)) >= len(spots) - 2


@pytest.mark.parametrize("seed", range(4))
def test_chunks_in_any_order_give_the_same_groups(crowd, seed):
    frames, chance = crowd[1], random.Random(seed)
    chunks, shuffled = [frames[start : start + 4] for start in range(0, len(frames), 4)], []
    while chunks := [chunk for chunk in chunks if chunk]:
        shuffled.append(chance.choice(chunks).pop(0))
    assert partition(grouped(shuffled)) == partition(grouped(frames))


def test_changes_add_up_to_the_groups_made_afresh_from_stored_facts(crowd):
    frames = crowd[1][8:] + crowd[1][:8]
    grouper, kept = Grouper(), {}
    for frame in frames:
        change = grouper.add("a.mp4", frame)
        for key, successor in change.absorbed.items():
            del kept[key]
            assert successor in {group.key for group in change.updated}
        kept |= {group.key: group for group in change.updated}
        again = grouper.add("a.mp4", frame)
        assert (again.updated, again.assigned) == ([], change.assigned)
    stored = [AnalysedFrame.from_json(json.loads(json.dumps(frame.to_json()))) for frame in frames]
    assert stored == frames
    assert kept == {group.key: group for group in grouped(stored).groups()}


def test_someone_is_known_again_when_the_camera_comes_back(ground):
    lefts = [*range(0, 1500, 120), *range(1500, -1, -120)]
    assert len(grouped(film(ground, lefts, lambda n: [((200, 100), WHITE), ((230, 100), WHITE)])).groups()) == 2


def test_walkers_stay_one_each_while_they_pass(ground):
    frames = film(ground, [0] * 14, lambda n: [((100 + 22 * n, 100), RED), ((400 - 22 * n, 116), BLUE)])
    grouper = grouped(frames)
    assert [group.count for group in grouper.groups()] == [14, 14]
    for members in partition(grouper):
        assert len({frames[int(key.time_s)].detections[key.number].box[1] for key in members}) == 1


def test_one_who_vanishes_does_not_swallow_a_different_one_who_appears(ground):
    frames = film(ground, [0] * 6, lambda n: [((200, 100), RED)] if n < 3 else [((220, 100), BLUE)])
    assert len(grouped(frames).groups()) == 2


def test_someone_on_featureless_ground_stays_one(ground):
    snow = np.full_like(ground, 170)
    assert len(grouped(film(snow, range(0, 400, 60), lambda n: [((420, 100), RED)], 0.5, motion=False)).groups()) == 1


def test_a_cut_to_another_place_joins_nobody(ground):
    frames = film(ground, [0, 900], lambda n: [((200 + 940 * n, 100), WHITE)], motion=False)
    assert len(grouped(frames).groups()) == 2


def test_views_raise_the_rank_a_glimpse_alerts_and_a_speck_sinks(ground):
    def figures(n):
        return [((120 * n + 50, 30), WHITE), ((600, 100), WHITE), *[((700, 200), WHITE)] * (n == 3)]

    steady, glimpse, speck = grouped(film(ground, range(0, 960, 120), figures)).groups()
    assert (steady.count, glimpse.count, speck.count) == (5, 1, 8)
    assert steady.score > glimpse.score == 0.8 > speck.score
    assert [group.fixed_on_lens for group in (steady, glimpse, speck)] == [False, False, True]


def test_hovering_makes_neither_a_speck_of_a_person_nor_an_alert_of_a_rock(ground):
    [group] = grouped(film(ground, [0] * 30, lambda n: [((200, 100), WHITE)], score=0.45)).groups()
    assert (group.score, group.fixed_on_lens, group.position, group.seen_from) == (0.45, False, None, None)


def test_parallax_is_neither_a_second_person_nor_a_walk(ground):
    frames = film(ground, range(0, 480, 120), lambda n: [((420, 100), WHITE)])
    treetops = [replace(frame, motion=frame.motion and (1, 0, -145, 0, 1, 0, 0, 0, 1)) for frame in frames]
    tracker = Tracker()
    links = [link for frame in treetops for link in tracker.step(frame, glimpses_in("a", frame, None, None))]
    assert [link.walks for link in links] == [False] * 3


@pytest.mark.parametrize(("step", "others", "specks"), [(300, 4, 4), (0, 5, 0)])
def test_a_speck_sinks_in_photos_too_unless_the_camera_stood_still(ground, step, others, specks):
    grouper = Grouper()
    for n in range(4):
        grouper.add(f"{n}.jpg", facts_of(paint(ground[:HEIGHT, n * step :][:, :WIDTH], [(99, 99), (200 + 50 * n, 60)])))
    assert [group.fixed_on_lens for group in grouper.groups()] == [False] * others + [True] * specks


def test_a_weak_second_box_on_someone_never_becomes_a_second_sighting(ground):
    frames = film(ground, [0] * 4, lambda n: [((200, 100), WHITE)])
    [person] = frames[0].detections
    shifted = replace(person, box=(199.0, 96.0, 12.0, 12.0))
    boxes = [(person, replace(shifted, score=0.3)), (shifted,), (person,), (shifted,)]
    groups = grouped(replace(frame, detections=each) for frame, each in zip(frames, boxes, strict=True)).groups()
    assert [(group.count, group.score >= 0.5) for group in groups] == [(4, True), (1, False)]


def boxes_in_a_hover(ground, *looks):
    """Each look is a list of (box, score)."""
    pixels = ground[:HEIGHT, :WIDTH]
    for frame, found in zip(film(ground, [0] * len(looks), lambda n: []), looks, strict=True):
        yield replace(
            frame, detections=tuple(Detection(box, score, look=describe(pixels, box)) for box, score in found)
        )


@pytest.mark.parametrize(("sliver_x", "counts"), [(204, [3]), (221, [2, 1])])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("score", [0.4, 0.6])
def test_a_sliver_at_the_edge_joins_only_a_box_that_it_lies_on(ground, sliver_x, counts, order, score):
    looks = [[((sliver_x, 0, 16, 14), score)], [((200, 0, 30, 30), 0.8)], [((200, 0, 30, 30), 0.8)]]
    assert [group.count for group in grouped(boxes_in_a_hover(ground, *looks[::order])).groups()] == counts


def test_a_sliver_too_far_from_the_last_box_joins_once_the_next_box_covers_it(ground):
    looks = [[((200, 3, 30, 30), 0.8)], [((223, 0, 16, 14), 0.6)], [((208, 3, 30, 30), 0.8)]]
    assert [group.count for group in grouped(boxes_in_a_hover(ground, *looks)).groups()] == [3]


def test_one_of_two_people_in_a_box_gets_a_sighting_of_their_own(ground):
    both, one, bystander = ((200, 100, 50, 40), 0.8), ((196, 96, 26, 26), 0.7), ((300, 100, 30, 30), 0.8)
    frames = boxes_in_a_hover(ground, [both, bystander], [both, bystander], [one, bystander])
    assert [group.count for group in grouped(frames).groups()] == [3, 2, 1]


def test_someone_who_comes_out_where_another_thing_was_is_new(ground):
    frames = film(ground, [0] * 6, lambda n: [((200, 100), BLUE)] if n < 3 else [((203, 100), RED)])
    assert [group.count for group in grouped(frames).groups()] == [3, 3]


def test_a_speck_does_not_take_in_someone_whom_it_passes_over(ground):
    frames = film(
        ground, range(0, 960, 120), lambda n: [((120 * n + 300, 100), WHITE), *[((780, 100), WHITE)] * (n == 5)]
    )
    assert [(group.count, group.fixed_on_lens) for group in grouped(frames).groups()] == [(1, False), (8, True)]


def test_one_step_shows_where_a_walker_goes_when_someone_else_comes_into_view(ground):
    frames = film(ground, [0] * 3, lambda n: [((200 + 10 * n, 100), RED), *[((220, 130), BLUE)] * (n == 2)])
    assert [group.count for group in grouped(frames).groups()] == [3, 1]
