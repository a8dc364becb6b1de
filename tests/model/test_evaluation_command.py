import json

import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner

from harrier.cli import main
from harrier.model.nn.head import DetectionNetwork, Head
from harrier.model.runtime.catalogue import Model
from harrier.model.runtime.detections import Detections
from harrier.model.runtime.detector import Detector
from harrier.model.training.checkpoint import Checkpoint
from harrier.model.training.evaluation.coco_scores import box_scores
from harrier.model.training.evaluation.conditions import CONDITIONS
from harrier.model.training.evaluation.found import tally
from harrier.model.training.evaluation.grad_cam import grad_cam
from harrier.model.training.evaluation.passes import detect_all, detect_shrunk, detect_simulated, fitted
from harrier.model.training.evaluation.report import SCORE_FLOOR
from harrier.model.training.evaluation.sheets import CELL_PX, example_sheet, pick_examples
from harrier.model.training.labels import read_labels
from harrier.model.training.labels.folders import read_image
from harrier.model.training.onnx_graphs import detector_onnx
from harrier.model.training.recipe import Recipe

# Each photo's site, the brightness of its one patch, and whether that is a person.
PHOTOS = {"bright": ("ridge", 255, True), "dim": ("$marsh^$", 102, True), "rock": ("ridge", 204, False)}


@pytest.fixture
def labels(tmp_path):
    images, annotations = [], []
    for name, (site, brightness, person) in PHOTOS.items():
        pixels = np.zeros((160, 240, 3), np.uint8)
        pixels[40:88, 80:104] = brightness
        cv2.imwrite(tmp_path / f"{name}.png", pixels)
        images.append({"id": name, "file_name": f"{name}.png", "width": 240, "height": 160, "group": site})
        if person:
            annotations.append({"image_id": name, "category_id": 1, "bbox": [80, 40, 24, 48]})
    categories = [{"id": 1, "name": "pedestrian"}, {"id": 2, "name": "car"}]
    path = tmp_path / "labels.json"
    path.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """An untrained network, exported for real."""
    torch.manual_seed(0)
    graph = tmp_path_factory.mktemp("model") / "mine.onnx"
    checkpoint = Checkpoint.untrained(Recipe(width=0.25, first_look=False), ("pedestrian", "car"))
    for branch in checkpoint.network.head.class_branches:
        branch[-1].bias.data += 7  # so that it raises alarms
    checkpoint.save(graph.with_suffix(".pt"))
    graph.write_bytes(detector_onnx(checkpoint.network))
    Model(graph, "fcml-yolo", 1, "visible", list(checkpoint.classes), 320, False, 0.0, None).save()
    return graph


def bright_patch(pixels):
    x, y, width, height = cv2.boundingRect(np.uint8(pixels[..., 1] > pixels[0, 0, 1]))
    return Detections(np.float32([[x, y, x + width, y + height]]), np.float32([pixels.max() / 255]), np.zeros(1, int))


def run(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)])


def test_labels_and_detections_agree_in_every_pass(labels):
    images = read_labels(labels).images
    small, at_paper_size = detect_shrunk(images, bright_patch), detect_all(images, fitted(bright_patch, 120))
    assert small.images[0].size_wh == (60, 40)
    for each in (small, at_paper_size):
        assert box_scores(each.images[:2], each.detections[:2]).map50_95 == pytest.approx(1)
    assert tally(images, at_paper_size.detections).found(0.5) == 0.5
    assert tally(images, detect_simulated(images, bright_patch, "haze").detections).found(0.5) == 1


def test_sheets_show_the_miss_and_the_false_alarm(labels):
    examples = pick_examples(detect_all(read_labels(labels).images, bright_patch))
    names = {kind: [example.image.path.stem for example in chosen] for kind, chosen in examples.items()}
    assert names == {"misses": ["dim"], "false-alarms": ["rock"], "finds": ["bright"]}
    assert example_sheet(examples["false-alarms"])[CELL_PX // 2, CELL_PX // 2].tolist() == [204] * 3


def test_grad_cam_lights_what_raises_the_score():
    class RedLover(DetectionNetwork):
        def __init__(self):
            super().__init__()
            self.head = Head([3], [4], classes=1)
            self.head.class_branches[0] = torch.nn.Conv2d(3, 1, 1)
            self.head.class_branches[0].weight.data = torch.tensor([1.0, 0, -1]).reshape(1, 3, 1, 1)

        def features(self, images):
            return [torch.nn.functional.avg_pool2d(images, 4)]

    bgr = np.zeros((64, 64, 3), np.uint8)
    bgr[8:24, 40:56, 2] = bgr[40:56, 8:24, 0] = 255
    heat = grad_cam(RedLover(), bgr, np.float32([40, 8, 56, 24]))
    assert (heat[16, 48], heat[48, 16], heat[48, 48]) == pytest.approx((1, 0, 0), abs=1e-6)


def test_the_report_is_of_the_detector_that_users_run(labels, model, tmp_path):
    out = tmp_path / "new" / "out"
    result = run(
        labels, "--model", model, "--json", "--out", out, "--grad-cam", model.with_suffix(".pt"), "--simulate=all"
    )
    report = json.loads(result.stdout)
    detector, images = Detector(model, min_score=SCORE_FLOOR), read_labels(labels).images
    expected = tally(images, [detector.detect(read_image(image)).detections for image in images])
    assert report["recorded"]["false_alarms"] == expected.false_alarms(0.5) > 0
    assert report["recorded"]["found"] == expected.found(0.5)
    assert report["models"] == {"mine": 3}
    assert list(report["simulated"]) == ["shrunk", *CONDITIONS]
    assert report["all_classes"]["ap50_by_class"].keys() == {"pedestrian", "car"}
    assert json.loads((out / "report.json").read_text()) == report
    sheets = [f"{prefix}{kind}.png" for prefix in ("", "grad-cam-") for kind in ("misses", "false-alarms", "finds")]
    assert all(cv2.imread(out / name).any() for name in ["curves.png", *sheets])


def test_the_text_names_sites_and_marks_what_is_simulated(labels, model):
    text = run(labels, "--model", model).stdout
    assert all(words in text for words in ("mAP50:95", "As recorded", "  ridge", "32-64 px", "Simulated: shrunk"))
    assert "dusk" not in text


def test_errors_name_their_cause(labels, model):
    assert "There is no model 'absent'" in run(labels, "--model", "absent").stderr
    assert "needs --out" in run(labels, "--grad-cam", model).stderr
    cv2.imwrite(labels.with_name("dim.png"), np.zeros((50, 60, 3), np.uint8))
    assert "dim.png: it is 60×50 px, but its labels are for 240×160" in run(labels, "--model", model).stderr
