import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harrier.model.runtime.catalogue import DEFAULTS, find_model
from harrier.model.runtime.detections import Detections
from harrier.model.runtime.second_look import CLOSE, GLANCES_PER_MEGAPIXEL, look_again
from tests.model.red_blobs import RedBlobs, painted

VISIBLE = dataclasses.replace(find_model(DEFAULTS["visible"]), logit_shift=0)
SIZE_WH = (1000, 700)
ROW = [(30 * number, 300, 30 * number + 10, 322) for number in range(1, 13)]


def checked(candidates, score, people, model=VISIBLE):
    """The candidates after a second look, and the side of each view that it took."""
    views = []

    def detect(graph, tiles):
        views.extend(map(len, tiles))
        return (
            Detections(xyxy, np.full(len(xyxy), 0.9, np.float32), ids) for xyxy, _, ids in map(RedBlobs.boxes, tiles)
        )

    count = len(candidates)
    found = Detections(np.float32(candidates), np.full(count, score, np.float32), np.zeros(count, np.int64))
    return look_again(model, painted(SIZE_WH, people), found, detect), views


@given(st.integers(0, 950), st.integers(0, 600), st.integers(12, 100), st.booleans())
def test_a_faint_person_anywhere_is_confirmed_in_every_view(x, y, length, teacher):
    box = (x, y, x + length // 2, y + length)
    found, _ = checked([box], 0.3, [box], dataclasses.replace(VISIBLE, teacher=teacher))
    np.testing.assert_allclose(found.xyxy, [box], atol=1 + length / 20)
    assert found.score[0] > 0.65


@pytest.mark.parametrize("people", [ROW[-1:], ROW[5:6], ROW[:4]], ids=["weakest", "among them", "a team"])
def test_stones_are_rejected_and_people_among_them_kept(people):
    found, _ = checked(ROW, 0.7, people)
    np.testing.assert_allclose(np.sort(found.xyxy[found.score >= 0.5], 0), people, atol=1)


def test_a_crowd_gets_mostly_glances_which_find_its_faint_people_and_reject_its_stones():
    found, views = checked(ROW, 0.45, ROW[2:])
    assert len(views) == len(ROW)
    assert views.count(CLOSE.side_px) < len(ROW) / 2
    np.testing.assert_allclose(np.sort(found.xyxy[found.score >= 0.5], 0), ROW[2:], atol=1)


def test_candidates_past_the_limit_keep_their_first_score():
    heap = [(x, y, x + 10, y + 22) for x in range(0, 990, 30) for y in range(0, 300, 30)]
    found, views = checked(heap, 0.3, [])
    assert len(views) == GLANCES_PER_MEGAPIXEL
    assert (found.score == np.float32(0.3)).sum() == len(heap) - len(views)


def test_a_loose_box_is_drawn_towards_the_person():
    person = (500, 300, 512, 326)
    found, _ = checked([(496, 300, 516, 334)], 0.3, [person])
    np.testing.assert_allclose(found.xyxy, [person], atol=2.6)


@pytest.mark.parametrize(("logit_shift", "views"), [(0, 4), (1.1, len(ROW))])
def test_whatever_could_alert_at_the_models_threshold_is_looked_at_closely(logit_shift, views):
    _, sides = checked(ROW, 0.3, [], dataclasses.replace(VISIBLE, logit_shift=logit_shift))
    assert sides.count(CLOSE.side_px) == views


def test_two_people_in_one_box_become_two():
    pair = [(500, 300, 512, 326), (516, 300, 528, 326)]
    found, _ = checked([(500, 300, 528, 326)], 0.6, pair)
    np.testing.assert_allclose(np.sort(found.xyxy, 0), pair, atol=1.5)


def test_a_neighbour_who_is_a_candidate_is_not_reported_twice():
    pair = [(500, 300, 512, 326), (516, 300, 528, 326)]
    candidates = [(500, 300, 518, 326), pair[1]]
    assert len(checked(candidates, 0.6, pair)[0]) == 2


def test_a_second_box_on_one_person_is_not_confirmed():
    person = (500, 300, 530, 340)
    found, _ = checked([person, (508, 312, 548, 350)], 0.6, [person])
    np.testing.assert_allclose(found.xyxy[found.score >= 0.5], [person], atol=1)
