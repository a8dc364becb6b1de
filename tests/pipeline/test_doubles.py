"""Two boxes on one person, and one box on two."""

from dataclasses import replace

import pytest

from harrier.app.pipeline.appearance import describe
from harrier.app.pipeline.facts import Detection
from harrier.app.pipeline.grouping.grouper import Grouper
from tests.pipeline.painted import facts_of

WHOLE, TORSO = (200, 100, 20, 40), (201, 101, 18, 22)
BESIDE, OVERLAPPING, BOTH = (222, 100, 20, 40), (209, 100, 20, 40), (199, 99, 44, 42)
BEHIND, GONE = (203, 104, 20, 40), (225, 104, 20, 40)
CORNER = (199, 99, 20, 22)


def grouped(ground, boxes_by_frame):
    grouper, pixels = Grouper(), ground[:270, :480]
    for n, boxes in enumerate(boxes_by_frame):
        frame = facts_of(pixels, float(n), n - 1.0 if n else None, (0, 0) if n else None)
        found = tuple(Detection(box, 0.8 - 0.1 * i, "person", describe(pixels, box)) for i, box in enumerate(boxes))
        change = grouper.add("a.mp4", replace(frame, detections=found))
        assert set(change.assigned) <= {group.key for group in change.updated}
    return grouper


@pytest.mark.parametrize(
    ("frames", "things"),
    [
        ([[WHOLE, TORSO], [WHOLE], [WHOLE]], 1),
        ([[WHOLE], [WHOLE], [TORSO, WHOLE], [TORSO], [WHOLE, TORSO], [WHOLE]], 1),
        ([[WHOLE, TORSO]] * 6, 1),
        ([[WHOLE, OVERLAPPING]] + [[WHOLE]] * 4, 2),
        ([[BOTH, CORNER]] + [[BOTH]] * 4, 2),
        ([[WHOLE, TORSO]], 2),
        ([[WHOLE, BESIDE], [WHOLE], [WHOLE], [WHOLE]], 2),
        ([[WHOLE, OVERLAPPING], [WHOLE], [WHOLE], [WHOLE, OVERLAPPING]], 2),
        ([[WHOLE, BEHIND]] * 6, 2),
        ([[WHOLE, GONE], [WHOLE, OVERLAPPING], [WHOLE, BEHIND], [WHOLE], [WHOLE], [WHOLE]], 2),
        ([[BOTH, WHOLE, BESIDE]] * 4 + [[BOTH]] * 5, 3),
    ],
)
def test_how_many_things_the_boxes_are(ground, frames, things):
    grouper = grouped(ground, frames)
    groups = grouper.groups()
    assert len(groups) == things
    assert sum(len(grouper.members(group.key)) for group in groups) == sum(map(len, frames))


def test_someone_who_steps_out_from_behind_another_is_a_second_sighting(ground):
    frames = [[WHOLE], [WHOLE], [WHOLE, BEHIND], [WHOLE, OVERLAPPING], [WHOLE, GONE], [WHOLE, GONE]]
    assert len(grouped(ground, frames).groups()) == 2


def test_a_second_box_does_not_raise_the_score(ground):
    [single], [double] = (grouped(ground, [boxes] * 4).groups() for boxes in ([WHOLE], [WHOLE, TORSO]))
    assert double.score == single.score
