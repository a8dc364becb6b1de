import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harrier.model.runtime.catalogue import DEFAULTS, find_model
from harrier.model.runtime.detections import Detections
from harrier.model.runtime.second_look import CLOSE_VIEWS, GLANCE, GLANCES_PER_MEGAPIXEL, look_again
from tests.model.red_blobs import RedBlobs, painted

VISIBLE = dataclasses.replace(find_model(DEFAULTS["visible"]), logit_shift=0)
SIZE_WH = (1000, 700)
ROW = [(30 * number, 300, 30 * number + 10, 322) for number in range(1, 13)]


def checked(candidates, score, people, model=VISIBLE, scoring=lambda tile, wh: 0.9):
    """The candidates after a second look, and the side of each view that it took."""
    views = []

    def detect(graph, tiles):
        views.extend(map(len, tiles))
        for tile, (xyxy, _, ids) in zip(tiles, map(RedBlobs.boxes, tiles), strict=True):
            yield Detections(xyxy, np.float32([scoring(tile, wh) for wh in xyxy[:, 2:] - xyxy[:, :2]]), ids)

    count = len(candidates)
    found = Detections(np.float32(candidates), np.full(count, score, np.float32), np.zeros(count, np.int64))
    return look_again(model, painted(SIZE_WH, people), found, detect), views


@given(st.integers(0, 900), st.integers(0, 600), st.integers(12, 100), st.booleans(), st.booleans())
def test_a_faint_person_anywhere_is_confirmed_in_every_view(x, y, length, lying, teacher):
    box = (x, y, x + length, y + length // 2) if lying else (x, y, x + length // 2, y + length)
    found, _ = checked([box], 0.3, [box], dataclasses.replace(VISIBLE, teacher=teacher))
    np.testing.assert_allclose(found.xyxy, [box], atol=1 + length / 20)
    assert found.score[0] > 0.65


@pytest.mark.parametrize("people", [ROW[-1:], ROW[5:6], ROW[:4]], ids=["weakest", "among them", "a team"])
def test_stones_are_rejected_and_people_among_them_kept(people):
    found, _ = checked(ROW, 0.7, people)
    np.testing.assert_allclose(np.sort(found.xyxy[found.score >= 0.5], 0), people, atol=1)


def test_a_crowd_gets_mostly_glances_which_find_its_faint_people_and_reject_its_stones():
    found, views = checked(ROW, 0.45, ROW[2:])
    assert views.count(GLANCE.side_px) > len(ROW) / 2
    np.testing.assert_allclose(np.sort(found.xyxy[found.score >= 0.5], 0), ROW[2:], atol=1)


def test_a_person_lying_down_is_shown_to_the_teacher_on_end():
    lying = [(y, x, bottom, right) for x, y, right, bottom in ROW]
    found, _ = checked(lying, 0.45, lying, scoring=lambda tile, wh: 0.9 if wh[1] > wh[0] else 0.1)
    np.testing.assert_allclose(np.sort(found.xyxy[found.score >= 0.5], 0), lying, atol=1)


def test_the_close_views_put_each_end_of_a_person_on_top():
    picture, box = painted(SIZE_WH, [(500, 300, 508, 310)]), np.float32([500, 300, 526, 310])
    heads = [RedBlobs.boxes(view.cut(box, picture))[0][0, 1::2].mean() / view.side_px for view in CLOSE_VIEWS]
    assert sorted(heads) == pytest.approx([0.5 - 9 / 64, 0.5 + 9 / 64], abs=0.01)


@pytest.mark.parametrize(("seen", "views"), [(0.1, 1), (0.5, 2), (0.95, 1)], ids=["stone", "in doubt", "person"])
def test_a_further_view_is_taken_only_in_doubt(seen, views):
    assert len(checked(ROW[:1], 0.45, ROW[:1], scoring=lambda tile, wh: seen)[1]) == views


def test_the_plain_people_of_a_crowd_need_no_glance():
    found, views = checked(ROW, 0.7, ROW)
    assert len(views) < len(ROW) / 2
    assert (found.score >= 0.5).sum() == len(ROW)


def test_a_glance_alone_never_takes_back_an_alert():
    found, views = checked(ROW, 0.6, ROW, scoring=lambda tile, wh: 0.05 if len(tile) == GLANCE.side_px else 0.9)
    assert GLANCE.side_px in views
    assert (found.score >= 0.5).sum() == len(ROW)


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
    assert sides.count(CLOSE_VIEWS[0].side_px) == views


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
