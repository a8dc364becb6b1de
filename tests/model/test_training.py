import dataclasses
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner

from harrier.cli import main
from harrier.errors import HarrierError
from harrier.model.nn.architectures import ARCHITECTURES
from harrier.model.nn.first_look import FirstLook
from harrier.model.runtime.catalogue import PAPER_PARAMETERS, find_model, list_models
from harrier.model.runtime.detector import Detector
from harrier.model.runtime.engine import Engine
from harrier.model.training.checkpoint import Checkpoint, load_checkpoint
from harrier.model.training.cutouts import DECOY, PATCH, Cutout, save_cutouts
from harrier.model.training.export import AGREEMENT, add_teacher, count_parameters, disagreement
from harrier.model.training.labelled import LabelledImage, LabelledSet
from harrier.model.training.onnx_graphs import first_look_onnx
from harrier.model.training.pool import ImagePool, weigh
from harrier.model.training.preparation import write_coco
from harrier.model.training.recipe import PRESETS
from harrier.model.training.trainer import Trainer

CPU = torch.device("cpu")


def disc(bgr):
    patch = cv2.circle(np.zeros((PATCH, PATCH, 4), np.uint8), (32, 32), 24, (*bgr[::-1], 255), -1)
    patch[..., :3] = bgr[::-1]
    return patch


@pytest.fixture
def field(tmp_path):
    """Bright ellipses on dark ground, in four groups."""
    random, images = np.random.default_rng(0), []
    for index in range(8):
        picture = random.integers(20, 50, (192, 256, 3), np.uint8)
        centres = np.array([(50, 50), (130, 140), (205, 60)]) + random.integers(-15, 15, (3, 2))
        for centre in centres:
            cv2.ellipse(picture, centre.tolist(), (8, 13), 0, 0, 360, (255, 255, 255), -1)
        cv2.imwrite(str(path := tmp_path / f"{index}.png"), picture)
        xyxy = np.hstack([centres - (8, 13), centres + np.array((9, 14))]).astype(np.float32)
        images.append(
            LabelledImage(path, (256, 192), xyxy, np.zeros(3, np.int64), np.empty((0, 4)), f"site{index % 4}")
        )
    write_coco(LabelledSet(("person",), images), tmp_path / "labels.json")
    return images


def harrier(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def settings(*pairs):
    return [word for pair in pairs for word in ("--set", pair)]


@pytest.mark.parametrize(("preset", "size"), [("visible", 96), ("visible", 192), ("fcml-paper", 256)])
def test_boxes_follow_their_objects_through_every_augmentation(field, preset, size):
    torch.manual_seed(0)
    recipe = PRESETS[preset].changed(["degradation=0", "width=0.125", "batch=16", f"crop_sizes=[{size}]"])
    cutouts = [Cutout(disc((255, 255, 255)), 0, 1, (30, 30), "site0")]
    trainer = Trainer(Checkpoint.untrained(recipe, ("person",)), cutouts, None, CPU)
    trainer.use(ImagePool(weigh([(field, False)]), CPU))
    batch, _, _ = trainer.draw_batch(size)
    crop, _ = batch.used.nonzero().T
    x, y = batch.xyxy[batch.used].view(-1, 2, 2).mean(1).long().T
    assert len(crop) > 8
    assert (batch.images[crop, :, y, x].mean(1) > 0.5).all()


def test_train_resume_export_and_detect(field, tmp_path):
    run, graph = tmp_path / "run", tmp_path / "models" / "ours.onnx"
    run.mkdir()
    cutouts = [
        Cutout(disc((255, 255, 255)), 0, 1, (30, 30), "site0"),
        Cutout(disc((0, 60, 0)), DECOY, 1, (30, 30), "site0"),
    ]
    save_cutouts(cutouts, run / "cutouts.npz")
    quick = settings(
        "width=0.125", "steps=160", "batch=8", "crop_sizes=[64]", "rate=0.02", "object_px=[20,34]", "object_share=0.7"
    )
    command = ["train", run, "--terrain", tmp_path / "labels.json", "--hold-out", "site3", *quick]

    assert "Run the same command to go on" in harrier(*command, "--minutes", 0).stderr
    assert load_checkpoint(run / "checkpoint.pt").step == 1
    assert "other settings" in harrier(*command, *settings("seed=1")).stderr
    assert "Saved step 160 of 160" in harrier(*command).stderr
    assert {image["group"] for image in json.loads((run / "validation.json").read_text())["images"]} == {"site3"}
    assert (run / "hard-negatives.jpg").exists()

    assert harrier("export", run, graph).exit_code == 0
    found = Detector("ours", graph.parent).detect(cv2.imread(str(field[3].path))).detections[:3]
    truth = field[3].xyxy.reshape(-1, 2, 2).mean(1)
    assert np.linalg.norm(found.centres[:, None] - truth, axis=2).min(0).max() < 8


def test_a_run_is_repeatable_and_can_start_from_other_weights_with_a_teacher(field, tmp_path):
    teacher = Checkpoint.untrained(PRESETS["teacher"], ("person",))
    teacher.save(tmp_path / "teacher.pt")
    options = ["--data", tmp_path / "labels.json", "--teacher", tmp_path / "teacher.pt", "--start-from", "fcml-visible"]
    for name in "ab":
        harrier("train", tmp_path / name, *options, *settings("steps=2", "batch=2", "crop_sizes=[64]", "rate=0.0001"))
    first, second = (load_checkpoint(tmp_path / name / "checkpoint.pt").network.state_dict() for name in "ab")
    torch.testing.assert_close(first, second)
    shipped = load_checkpoint(list_models()[-1].graph.with_suffix(".pt")).network.state_dict()
    torch.testing.assert_close(first["p2.join.conv.weight"], shipped["p2.join.conv.weight"], atol=0.01, rtol=0)


def test_a_teacher_learns_from_close_ups_of_a_detectors_candidates(field, tmp_path):
    before = Checkpoint.untrained(PRESETS["teacher"], ("person",))
    before.save(tmp_path / "teacher.pt")
    command = ["train", tmp_path / "run", "--data", tmp_path / "labels.json", "--preset", "second-look"]
    command += ["--start-from", tmp_path / "teacher.pt", *settings("steps=2", "batch=8")]
    assert "needs --checks" in harrier(*command).stderr
    assert "Saved step 2 of 2" in harrier(*command, "--checks", "fcml-visible").stderr
    after = load_checkpoint(tmp_path / "run" / "checkpoint.pt").network
    assert not torch.equal(after.p2.conv.weight, before.network.p2.conv.weight)
    assert torch.equal(after.deep[0].running_var, before.network.deep[0].running_var)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (settings("rat=1"), "no setting 'rat'"),
        (settings("rate=fast"), "give rate a value like"),
        (settings("crop_sizes=[100]"), "multiples of 32"),
        (settings("architecture=yolo99"), "no architecture 'yolo99'"),
        (settings('switches={"afe":false}'), "lacks one of the switches"),
        (["--hold-out", "nowhere"], "group nowhere"),
        (["--start-from", "fcml-thermal"], "another architecture, width"),
    ],
)
def test_a_bad_option_names_its_cause(field, tmp_path, options, cause):
    result = harrier("train", tmp_path / "run", "--data", tmp_path / "labels.json", *options)
    assert result.exit_code == 1
    assert cause in result.stderr


@pytest.mark.parametrize("model", list_models(), ids=lambda model: model.name)
def test_shipped_graphs_agree_with_their_checkpoints(model):
    tile = cv2.resize(np.random.default_rng(0).integers(0, 255, (20, 28, 3), np.uint8), (224, 160))
    assert disagreement(load_checkpoint(model.graph.with_suffix(".pt")), model, tile) < AGREEMENT


def test_a_teacher_comes_from_a_checkpoint_or_from_another_model(tmp_path):
    ours = dataclasses.replace(find_model("fcml-visible"), graph=tmp_path / "ours.onnx", teacher=False)
    teacher = Checkpoint.untrained(PRESETS["teacher"], ("person",))
    teacher.save(tmp_path / "teacher.pt")
    assert add_teacher(ours, str(tmp_path / "teacher.pt")).teacher
    tile = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    assert disagreement(teacher, dataclasses.replace(ours, graph=ours.teacher_graph), tile) < 0.1

    add_teacher(ours, "fcml-visible")
    assert ours.teacher_graph.read_bytes() == find_model("fcml-visible").teacher_graph.read_bytes()
    with pytest.raises(HarrierError, match="fcml-thermal has no teacher"):
        add_teacher(ours, "fcml-thermal")


def test_teachers_are_averaged_only_when_one_comes_from_the_other(tmp_path):
    ours = dataclasses.replace(find_model("fcml-visible"), graph=tmp_path / "ours.onnx")
    first, further, stranger = (tmp_path / f"{name}.pt" for name in ("first", "further", "stranger"))
    Checkpoint.untrained(PRESETS["teacher"], ("person",)).save(stranger)
    teacher = Checkpoint.untrained(PRESETS["teacher"], ("person",))
    bias = teacher.network.head.class_branches[2][2].bias.data
    for path, logit in ((first, 1), (further, 3)):
        bias.fill_(logit)
        teacher.save(path)
    add_teacher(ours, str(first), str(further))
    bias.fill_(2)
    tile = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    assert disagreement(teacher, dataclasses.replace(ours, graph=ours.teacher_graph), tile) < 0.1
    with pytest.raises(HarrierError, match="not trained further from"):
        add_teacher(ours, str(first), str(stranger))
    with pytest.raises(HarrierError, match="or one model"):
        add_teacher(ours, str(first), "fcml-visible")


def test_the_first_look_exports_exactly(tmp_path):
    network, tile = FirstLook().eval(), np.random.default_rng(0).integers(0, 255, (64, 160, 3), np.uint8)
    (tmp_path / "look.onnx").write_bytes(first_look_onnx(network))
    ((heat,),) = Engine().run(tmp_path / "look.onnx", [tile])
    expected = network(torch.from_numpy(tile[None, ..., ::-1].copy()).permute(0, 3, 1, 2) / 255)[0]
    np.testing.assert_allclose(heat, expected.detach(), atol=1e-5)


def test_models_lists_the_shipped_weights_and_the_papers_sizes():
    listed = {model["name"]: model for model in json.loads(harrier("models", "--json").stdout)["models"]}
    assert {name for name, model in listed.items() if model["default"]} == {"fcml-visible", "fcml-thermal"}
    for name in PAPER_PARAMETERS:
        assert listed[name]["parameters"] == count_parameters(ARCHITECTURES[name](10))


def test_the_training_loop_needs_only_torch_numpy_and_opencv():
    script = "import sys, torch, cv2; before = set(sys.modules); import harrier.model.training.loop"
    script += "; print(*set(sys.modules) - before)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {name.split(".")[0] for name in imported.split()} - sys.stdlib_module_names <= {"harrier", "numpy", "torch"}
