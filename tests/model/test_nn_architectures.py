"""Whole networks against the papers' ablation tables, and through ONNX."""

from functools import cache

import numpy as np
import onnxruntime
import pytest
import torch
from torch._subclasses import FakeTensorMode

from harrier.model.nn.architectures import ARCHITECTURES
from harrier.model.nn.blocks import fold_batch_norm
from harrier.model.training.onnx_graphs import BOXED_LOGIT, detector_onnx

FOUR = ["fcml-yolo", "acs-yolov8s", "yolo11s", "yolov8s"]
SWITCHES = {"fcml-yolo": ["msfr", "fdfe", "carafe"], "acs-yolov8s": ["afe", "cmrf", "safmn"], "yolo11s": ["p2"]}
PAPER_MILLIONS = {
    ("yolo11s", ""): 9.41,
    ("yolo11s", "p2"): 9.56,
    ("fcml-yolo", ""): 2.92,
    ("fcml-yolo", "msfr"): 3.34,
    ("fcml-yolo", "msfr fdfe"): 3.38,
    ("fcml-yolo", "msfr carafe"): 3.48,
    ("fcml-yolo", "msfr fdfe carafe"): 3.52,
    ("yolov8s", ""): 11.1,
    ("acs-yolov8s", ""): 11.1,
    ("acs-yolov8s", "afe"): 11.7,
    ("acs-yolov8s", "cmrf"): 10.9,
    ("acs-yolov8s", "safmn"): 15.7,
    ("acs-yolov8s", "afe cmrf"): 11.4,
    ("acs-yolov8s", "afe safmn"): 16.3,
    ("acs-yolov8s", "cmrf safmn"): 15.5,
    ("acs-yolov8s", "afe cmrf safmn"): 15.8,
}


@cache
def millions(name, modules=None):
    """As the papers count: ten classes, batch norm folded."""
    switches = {} if modules is None else {switch: switch in modules.split() for switch in SWITCHES.get(name, [])}
    network = ARCHITECTURES[name](10, **switches)
    fold_batch_norm(network)
    return sum(parameter.numel() for parameter in network.parameters()) / 1e6


@pytest.mark.parametrize(("name", "modules"), PAPER_MILLIONS)
def test_each_ablation_row_is_the_papers_size(name, modules):
    assert millions(name, modules) == pytest.approx(PAPER_MILLIONS[name, modules], rel=0.05)


@pytest.mark.parametrize(
    ("name", "without", "added"),
    [
        ("yolo11s", "", "p2"),
        ("fcml-yolo", "", "msfr"),
        ("fcml-yolo", "msfr", "msfr fdfe"),
        ("fcml-yolo", "msfr", "msfr carafe"),
        ("acs-yolov8s", "", "afe"),
        ("acs-yolov8s", "", "cmrf"),
        ("acs-yolov8s", "", "safmn"),
    ],
)
def test_each_module_adds_the_papers_share(name, without, added):
    rounding = 0.1 if name == "acs-yolov8s" else 0.01  # of a difference between two of the table's figures
    expected = PAPER_MILLIONS[name, added] - PAPER_MILLIONS[name, without]
    assert millions(name, added) - millions(name, without) == pytest.approx(expected, rel=0.1, abs=rounding)


@pytest.mark.parametrize("name", ["fcml-yolo", "acs-yolov8s"])
def test_a_papers_network_has_all_its_modules_by_default(name):
    assert millions(name) == millions(name, " ".join(SWITCHES[name]))


@pytest.mark.parametrize("name", FOUR)
def test_every_parameter_learns_without_a_host_sync(name):
    # A fake tensor has no values, so anything that reads one on the host, as CUDA graphs forbid, raises.
    with FakeTensorMode():
        network = ARCHITECTURES[name](2, 0.375)
        predictions = network(torch.empty(2, 3, 64, 96))
        (predictions.class_logits.sum() + predictions.xyxy().sum()).backward()
    assert [key for key, parameter in network.named_parameters() if parameter.grad is None] == []


@pytest.mark.parametrize("name", FOUR)
def test_one_onnx_graph_gives_the_networks_boxes_at_every_size(name):
    torch.manual_seed(0)
    network = ARCHITECTURES[name](2, 0.25)
    for norm in network.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.momentum = 1.0  # with fresh statistics the signal fades and every input gives one answer
    network(torch.rand(2, 3, 128, 128))
    for branch in network.head.class_branches:
        torch.nn.init.constant_(branch[-1].bias, -2)  # so that the best places are given boxes
    session = onnxruntime.InferenceSession(detector_onnx(network), providers=["CPUExecutionProvider"])
    for shape in [(1, 32, 32, 3), (3, 96, 160, 3), (1, 352, 64, 3)]:
        tiles = torch.randint(256, shape, dtype=torch.uint8)
        with torch.no_grad():
            found = network.eval()(tiles.permute(0, 3, 1, 2).flip(1) / 255)
        xyxy, logits, _ = session.run(None, {"tiles": tiles.numpy()})
        expected_logits = found.class_logits.amax(-1).topk(logits.shape[1]).values.flip(1)
        np.testing.assert_allclose(np.sort(logits), expected_logits, atol=0.01, rtol=1e-3)
        nearest = (torch.from_numpy(xyxy)[:, :, None] - found.xyxy()[:, None]).abs().amax(-1).amin(-1)
        assert nearest[logits > BOXED_LOGIT].max() < 0.5
