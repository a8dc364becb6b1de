"""A training run in a folder: started, paused after a time budget, and resumed by asking again."""

import itertools
import math
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import torch

from harrier.errors import HarrierError
from harrier.model.nn.blocks import fold_batch_norm
from harrier.model.nn.head import DetectionNetwork
from harrier.model.nn.teacher import Teacher
from harrier.model.training.checkpoint import Checkpoint, load_checkpoint
from harrier.model.training.close_ups import CloseUpTrainer
from harrier.model.training.cutouts import Cutout
from harrier.model.training.pool import ImagePool, TrainingImage
from harrier.model.training.recipe import Recipe
from harrier.model.training.trainer import Trainer

CHECKPOINT = "checkpoint.pt"
SAVE_EVERY_S = 120
REPORT_EVERY_S = 1
POOL_PIXELS = 800_000_000  # about 4 GB; a larger set passes through the pool in parts
STEPS_PER_POOL = 2000


def open_run(folder: Path, recipe: Recipe, classes: tuple[str, ...], start_from: Path | None) -> Checkpoint:
    if not (folder / CHECKPOINT).exists():
        torch.manual_seed(recipe.seed)
        start = Checkpoint.untrained(recipe, classes)
        if start_from:
            try:
                start.networks.load_state_dict(load_checkpoint(start_from).networks.state_dict())
            except RuntimeError:
                raise HarrierError(f"{start_from} has another architecture, width or number of classes.") from None
        return start
    saved = load_checkpoint(folder / CHECKPOINT)
    if (saved.recipe, saved.classes) != (recipe, classes):
        raise HarrierError(f"{folder} holds a run with other settings or classes. Repeat those, or use a new folder.")
    return saved


def load_teacher(path: Path, classes: tuple[str, ...]) -> Teacher:
    saved = load_checkpoint(path)
    if not isinstance(saved.network, Teacher) or saved.classes != classes:
        raise HarrierError(f"{path} is not from `--preset teacher` on the classes {', '.join(classes)}.")
    return saved.network


def load_searcher(path: Path) -> DetectionNetwork:
    network = load_checkpoint(path).network
    fold_batch_norm(network)
    return network


def pool_loads(images: list[TrainingImage], seed: int) -> list[list[TrainingImage]]:
    loads = math.ceil(sum(math.prod(image.labelled.size_wh) for image in images) / POOL_PIXELS)
    shuffled = random.Random(seed).sample(images, len(images))
    return [shuffled[index::loads] for index in range(loads)]


@contextmanager
def without_denormals() -> Iterator[None]:
    """A CPU is several times slower on them, and GELU's gradient has many."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def train(
    folder: Path,
    start: Checkpoint,
    images: list[TrainingImage],
    cutouts: list[Cutout],
    teacher: Teacher | None,
    budget_s: float = math.inf,
    searcher: DetectionNetwork | None = None,
) -> Iterator[float]:
    """Advances `start` while it is iterated, yielding the loss. Saves every two minutes and when it stops."""
    began = reported = saved = time.monotonic()
    recipe, device = start.recipe, torch.device("cuda" if torch.cuda.is_available() else "cpu")
    steps = recipe.total_steps(len(images))
    torch.manual_seed(recipe.seed + start.step)
    trainer = CloseUpTrainer(start, cutouts, searcher, device) if searcher else Trainer(start, cutouts, teacher, device)
    loads = pool_loads(images, recipe.seed)
    steps_per_load = steps if len(loads) == 1 else max(1, min(STEPS_PER_POOL, steps // (4 * len(loads))))

    for turn, turn_steps in itertools.groupby(range(start.step, steps), lambda step: step // steps_per_load):
        trainer.use(ImagePool(loads[turn % len(loads)], device))
        for step in turn_steps:
            trainer.step(step / steps)
            now = time.monotonic()
            stopping = start.step == steps or now - began > budget_s
            if not stopping and now - reported < REPORT_EVERY_S:
                continue
            reported, loss = now, trainer.losses.sum().item()
            if not math.isfinite(loss):
                raise HarrierError(f"Training diverged at step {step}. Start again with a lower `--set rate=`.")
            if stopping or now - saved > SAVE_EVERY_S:
                trainer.checkpoint().save(folder / CHECKPOINT)
                saved = now
            yield loss
            if stopping:
                write_mined_sheet(trainer, folder / "hard-negatives.jpg")
                return


def write_mined_sheet(trainer: Trainer, path: Path, side: int = 12) -> None:
    """The ground that the network most takes for an object. Ground thought empty sometimes holds people."""
    if trainer.recipe.mined_share:
        crops = trainer.cropper.hardest(side**2, 96).flip(1).unflatten(0, (side, side))
        sheet = (crops.permute(0, 3, 1, 4, 2).flatten(2, 3).flatten(0, 1) * 255).byte().cpu().numpy()
        cv2.imencode(".jpg", sheet)[1].tofile(path)
