import dataclasses
import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harrier.errors import HarrierError
from harrier.model.runtime import engine as engine_module
from harrier.model.runtime.catalogue import DEFAULTS, SHIPPED, find_model, list_models, read_model
from harrier.model.runtime.contrast import with_full_contrast
from harrier.model.runtime.detections import DEFAULT_MIN_SCORE, Detections
from harrier.model.runtime.detector import Detector
from harrier.model.runtime.merging import merge
from harrier.model.runtime.search import OVERLAP_PX, search
from harrier.model.runtime.tiling import Tile, grid
from harrier.model.runtime.windows import windows_at_peaks
from tests.model.red_blobs import RedBlobs, painted

VISIBLE = find_model(DEFAULTS["visible"])


def found_in(size_wh, boxes, exhaustive):
    model = dataclasses.replace(VISIBLE, second_look=False)
    found = search(RedBlobs(), model, painted(size_wh, boxes), DEFAULT_MIN_SCORE, exhaustive)
    return found.xyxy[np.argsort(found.xyxy[:, 0])]


@given(st.integers(1, 9000), st.integers(1, 700), st.data())
def test_whatever_fits_the_overlap_is_whole_in_the_tile_that_owns_it(width, height, data):
    tiles = grid((width, height), 320, OVERLAP_PX)
    x = data.draw(st.floats(0, width, exclude_max=True))
    (owner,) = [tile for tile in tiles if tile.owned_xyxy[0] <= x < tile.owned_xyxy[2] and tile.owned_xyxy[1] == 0]
    assert owner.corner_xy[0] <= max(0, x - OVERLAP_PX / 2) + 0.5
    assert owner.corner_xy[0] + owner.size_wh[0] >= min(width, x + OVERLAP_PX / 2) - 0.5
    assert max(owner.size_wh) <= 320


@given(st.integers(0, 1000), st.integers(0, 500), st.integers(8, 150), st.booleans())
def test_a_person_anywhere_is_reported_once(x, y, length, exhaustive):
    box = (x, y, x + length // 2, y + length)
    np.testing.assert_allclose(found_in((1101, 667), [box], exhaustive), [box], atol=2 + length / 10)


@given(st.lists(st.tuples(st.integers(0, 24), st.integers(0, 12)), min_size=2, max_size=30, unique=True))
def test_everyone_in_a_group_is_reported_once(places):
    boxes = [(x * 40, y * 45, x * 40 + 10, y * 45 + 22) for x, y in places]
    assert sorted(map(tuple, found_in((1000, 600), boxes, False).round().tolist())) == sorted(boxes)


@given(st.integers(0, 900), st.integers(12, 48), st.booleans())
def test_two_people_side_by_side_stay_two(x, length, exhaustive):
    step = length // 2 + 6
    boxes = [(left, 290, left + length // 2, 290 + length) for left in (x, x + step)]
    np.testing.assert_allclose(found_in((1000, 600), boxes, exhaustive), boxes, atol=3)


@given(st.integers(0, 1000), st.integers(1, 60), st.integers(1, 60))
def test_every_peak_gets_a_window(seed, rows, columns):
    heat = np.random.default_rng(seed).normal(-2, 1, (rows, columns)).astype(np.float32)
    owned = np.array([tile.owned_xyxy for _, tile in windows_at_peaks(heat, heat > 1, 0, (columns * 8, rows * 8))])
    for row, column in np.argwhere(heat > 0):
        centre = np.array([column, row]) * 8 + 4
        assert ((owned[:, :2] <= centre) & (centre <= owned[:, 2:])).all(1).any()


def test_a_lone_window_keeps_a_whole_box_at_its_edge_but_not_a_cut_one():
    window = Tile((100, 100), (80, 80), (114, 114, 166, 166))
    central, at_edge, cut = [35, 30, 45, 50], [3, 30, 11, 50], [72, 30, 80, 50]
    found = Detections(np.float32([central, at_edge, cut]), np.ones(3, np.float32), np.zeros(3, np.int64))
    assert (window.keep_own(found, alone=True).xyxy - 100).tolist() == [central, at_edge]
    assert (window.keep_own(found).xyxy - 100).tolist() == [central]


def test_tiles_of_mixed_sizes_are_answered_in_their_own_order():
    sizes = [(32, 64), (96, 32), (64, 32), (128, 128), (32, 64)]
    tiles = [np.random.default_rng(n).integers(256, size=(*size, 3), dtype=np.uint8) for n, size in enumerate(sizes)]
    engine = engine_module.Engine()
    for tile, (heat,) in zip(tiles, engine.run(VISIBLE.first_look_graph, tiles), strict=True):
        np.testing.assert_array_equal(heat, engine.run(VISIBLE.first_look_graph, [tile])[0][0])


@pytest.mark.parametrize(
    ("boxes", "count"),
    [
        ([], 0),
        ([(0, 0, 20, 40), (1, 2, 21, 41)], 1),
        ([(0, 0, 20, 40), (2, 0, 18, 15)], 1),
        ([(0, 0, 20, 40), (14, 0, 34, 40)], 2),
    ],
)
def test_merging(boxes, count):
    scores = np.linspace(0.9, 0.6, len(boxes), dtype=np.float32)
    assert len(merge(Detections(np.float32(boxes).reshape(-1, 4), scores, np.zeros(len(boxes), np.int64)))) == count


@pytest.mark.parametrize(("ground", "person"), [(170, 130), (40, 15), (235, 190), (235, 20), (30, 250)])
def test_contrast_is_raised_without_clipping_a_person(ground, person):
    picture = np.full((300, 400, 3), ground, np.uint8)
    picture[101:109, 201:205] = person
    stretched = with_full_contrast(picture).astype(int)
    expected_gain = 2.5 if abs(ground - person) < 90 else 1
    assert stretched[105, 202, 0] - stretched[0, 0, 0] == pytest.approx(expected_gain * (person - ground), abs=1)


@pytest.mark.parametrize("shape", [(1, 1), (7, 3000), (33, 47), (1081, 1919)])
def test_any_frame_size_runs_and_bare_ground_is_empty(shape):
    assert len(Detector().detect(np.full((*shape, 3), (40, 110, 70), np.uint8)).detections) == 0


def test_the_hillside_person_is_found_without_a_flood(shared_data):
    look = Detector().detect(cv2.imread(str(shared_data / "drone/photos/dji_x5_hillside_with_person.jpg")))
    centres = look.detections[look.detections.score >= DEFAULT_MIN_SCORE].centres
    assert ((centres >= (3350, 283)) & (centres <= (3394, 326))).all(1).sum() == 1
    assert len(centres) <= 6


def test_cuda_that_fails_gives_way_to_the_cpu_and_says_so(monkeypatch):
    monkeypatch.setattr(engine_module, "CUDA", ("CUDAExecutionProvider", {"device_id": "99"}))
    engine = engine_module.Engine()
    engine.device = "CUDA"
    assert len(engine.run(VISIBLE.graph, [np.zeros((96, 96, 3), np.uint8)])) == 1
    assert engine.device == "CPU"
    assert "CUDA failed" in engine.device_note


def test_a_team_model_is_found_by_name_and_a_broken_one_names_its_file(tmp_path):
    ours = dataclasses.replace(VISIBLE, graph=tmp_path / "ours.onnx", first_look_floor=None, teacher=False)
    ours.graph.write_bytes(VISIBLE.graph.read_bytes())
    with pytest.raises(HarrierError, match=r"ours\.json"):
        Detector("ours", tmp_path)
    ours.save()
    assert "ours" in [model.name for model in list_models(tmp_path)]
    assert Detector("ours", tmp_path).detect(np.zeros((64, 64, 3), np.uint8)).model == "ours"
    ours.graph.write_bytes(b"not a graph")
    with pytest.raises(HarrierError, match=r"ours\.onnx is not a model"):
        Detector("ours", tmp_path)


def test_a_description_from_before_teachers_opens(tmp_path):
    facts = json.loads(VISIBLE.graph.with_suffix(".json").read_text())
    del facts["teacher"]
    (tmp_path / "ours.json").write_text(json.dumps(facts))
    assert not read_model(tmp_path / "ours.onnx").teacher


def test_every_shipped_model_has_a_card():
    assert {card.stem for card in SHIPPED.glob("*.md")} == {model.name for model in list_models()}
