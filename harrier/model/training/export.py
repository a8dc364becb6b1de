"""From a checkpoint to a model that the console runs, with its thresholds chosen on validation images."""

import copy
import dataclasses
import math
import random
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from harrier.errors import HarrierError
from harrier.model.nn.blocks import fold_batch_norm
from harrier.model.nn.head import DetectionNetwork
from harrier.model.nn.teacher import Teacher
from harrier.model.runtime.catalogue import Model, find_model
from harrier.model.runtime.detections import DEFAULT_MIN_SCORE, Detections
from harrier.model.runtime.engine import Engine
from harrier.model.runtime.search import search
from harrier.model.runtime.tiling import grid
from harrier.model.training.checkpoint import Checkpoint
from harrier.model.training.evaluation.conditions import resize
from harrier.model.training.evaluation.found import Tally, tally
from harrier.model.training.labelled import LabelledImage
from harrier.model.training.labels.folders import read_image
from harrier.model.training.loop import load_teacher
from harrier.model.training.onnx_graphs import detector_onnx, first_look_onnx
from harrier.model.training.quantise import quantise_first_look, quantise_teacher

LOWEST_THRESHOLD = 0.15  # however clean a small validation set is, below this other ground gives a flood
# A higher floor can pass on plain validation images, but loses people who are tiny, in dusk or half hidden.
FIRST_LOOK_FLOORS = (0.0, -0.5, -1.0, -1.5, -2.0)
FIRST_LOOK_LOSS = 0.01  # the share of people that it may cost at the same false alarms; other ground costs more
AGREEMENT = 0.01
KINSHIP = 0.5  # the cosine between two teachers' weights; it is near 0 after separate starts
RANGE_IMAGES, RANGE_PX = 40, 1024  # what the first look's INT8 ranges are taken from


def count_parameters(network: DetectionNetwork) -> int:
    """As the papers count: with batch norm folded."""
    folded = copy.deepcopy(network)
    fold_batch_norm(folded)
    return sum(weight.numel() for weight in folded.parameters())


def write_graphs(checkpoint: Checkpoint, graph: Path) -> Model:
    """The model with its raw scores, and its first look not yet in use."""
    recipe = checkpoint.recipe
    parameters, classes = count_parameters(checkpoint.network), list(checkpoint.classes)
    model = Model(
        graph,
        recipe.architecture,
        parameters,
        recipe.sensor,
        classes,
        max(recipe.crop_sizes),
        recipe.turned_share >= 0.5,
        0.0,
        None,
    )
    graph.parent.mkdir(parents=True, exist_ok=True)
    graph.write_bytes(detector_onnx(checkpoint.network))
    if checkpoint.first_look:
        model.first_look_graph.write_bytes(first_look_onnx(checkpoint.first_look))
    return model


def add_teacher(model: Model, *sources: str) -> Model:
    """From checkpoints, whose weights are averaged, or from a model whose teacher is to be shared."""
    if all(source.endswith(".pt") for source in sources):
        teachers = [load_teacher(Path(source), tuple(model.classes)) for source in sources]
        model.teacher_graph.write_bytes(detector_onnx(averaged(teachers)))
        quantise_teacher(model.teacher_graph)
    elif len(sources) > 1:
        raise HarrierError("Only teachers' checkpoints can be averaged. Give .pt files, or one model.")
    else:
        other = find_model(sources[0])
        if not other.teacher or (other.classes, other.sensor) != (model.classes, model.sensor):
            raise HarrierError(
                f"{other.name} has no teacher for {', '.join(model.classes)} in {model.sensor} pictures."
            )
        shutil.copyfile(other.teacher_graph, model.teacher_graph)
    return dataclasses.replace(model, second_look=True, teacher=True)


def averaged(teachers: Sequence[Teacher]) -> Teacher:
    mean, weights = copy.deepcopy(teachers[0]), [teacher.state_dict() for teacher in teachers]
    heads = [teacher.p2.conv.weight.flatten() for teacher in teachers]
    if any(head @ heads[0] < KINSHIP * head.norm() * heads[0].norm() for head in heads):
        raise HarrierError("These teachers cannot be averaged, since one was not trained further from the other.")
    mean.load_state_dict({name: sum(each[name] for each in weights) / len(weights) for name in weights[0]})
    return mean


def disagreement(checkpoint: Checkpoint, model: Model, tile: NDArray[np.uint8]) -> float:
    """The largest difference between PyTorch and ONNX Runtime over the best 20 logits."""
    with torch.no_grad():
        images = torch.from_numpy(tile[None, :, :, ::-1].copy()).permute(0, 3, 1, 2) / 255
        expected = checkpoint.network.eval()(images).class_logits[0].amax(1).topk(20).values.numpy()
    ((_, logits, _),) = Engine().run(model.graph, [tile])
    return float(np.abs(np.sort(logits)[::-1][:20] - expected).max())


def calibrate(model: Model, has_first_look: bool, images: list[LabelledImage], false_alarms: float) -> Model:
    detections = _detect(model, images, "Choosing the threshold")
    everywhere = tally(images, detections, on_all_photos=True)
    # A thermal photo is one small frame, and thermal sets have few without people.
    scores = (
        dataclasses.replace(everywhere, photos=len(images)) if model.sensor == "thermal" else tally(images, detections)
    )
    threshold = min(0.99, max(LOWEST_THRESHOLD, (scores if scores.photos else everywhere).threshold(false_alarms) or 0))
    model = dataclasses.replace(model, logit_shift=round(math.log(1 / threshold - 1), 3))
    return _with_first_look(model, images) if has_first_look else model


def _with_first_look(model: Model, images: list[LabelledImage]) -> Model:
    # Thermal frames get a first look only where they have been enlarged, as for a stream.
    enlarge = 2 if model.sensor == "thermal" else 1

    def trial(floor: float | None) -> Tally:
        screened = dataclasses.replace(model, first_look_floor=floor)
        return tally(images, _detect(screened, images, "Trying the first look", enlarge), on_all_photos=True)

    whole = trial(None)
    rates = (whole.false_alarms(DEFAULT_MIN_SCORE) or 0) * np.array([0.25, 0.5, 1])
    least = whole.mean_found_at(rates) - FIRST_LOOK_LOSS
    floors = FIRST_LOOK_FLOORS if whole.found(DEFAULT_MIN_SCORE) else ()
    harmless = (floor for floor in floors if trial(floor).mean_found_at(rates) >= least)
    return dataclasses.replace(model, first_look_floor=next(harmless, None))


def _detect(model: Model, images: list[LabelledImage], task: str, enlarge: int = 1) -> list[Detections]:
    engine = Engine()
    pictures = (
        resize(read_image(image), (image.size_wh[0] * enlarge, image.size_wh[1] * enlarge))
        for image in tqdm(images, task, leave=False)
    )
    return [search(engine, model, picture, LOWEST_THRESHOLD / 2).moved(1 / enlarge) for picture in pictures]


def _first_tile(image: LabelledImage, side_px: int) -> NDArray[np.uint8]:
    return grid(image.size_wh, side_px, 0)[0].cut(read_image(image))


def export(
    checkpoint: Checkpoint, graph: Path, validation: list[LabelledImage], false_alarms: float, teachers: Sequence[str]
) -> Model:
    model = write_graphs(checkpoint, graph)
    if (gap := disagreement(checkpoint, model, _first_tile(validation[0], model.tile_px))) > AGREEMENT:
        raise HarrierError(f"The exported model's logits differ from PyTorch's by {gap:.3f}, so it was not kept.")
    if teachers:
        model = add_teacher(model, *teachers)
    if checkpoint.first_look:
        sample = random.Random(0).sample(validation, min(RANGE_IMAGES, len(validation)))
        quantise_first_look(model.first_look_graph, (_first_tile(image, RANGE_PX) for image in sample))
    model = calibrate(model, checkpoint.first_look is not None, validation, false_alarms)
    if model.first_look_floor is None:
        model.first_look_graph.unlink(missing_ok=True)
    model.save()
    return model
