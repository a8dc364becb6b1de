"""Simulated conditions: labelled images altered to resemble harder flights."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from harrier.model.training.evaluation.found import lengths
from harrier.model.training.labelled import LabelledImage

Pixels = NDArray[np.uint8]
Condition = Callable[[Pixels, LabelledImage, np.random.Generator], Pixels]

TINY_PERSON_PX = 12  # the middle of 8 to 16
GAMMA = 2.2
LEVELS = np.linspace(0, 1, 256)


def shrunk(images: Sequence[LabelledImage]) -> list[LabelledImage]:
    """The labels as they are once each image is shrunk until its median person is 12 px long. None is enlarged.

    A photo without people is brought to the median scale of those with people.
    """
    factors = {
        index: min(1.0, TINY_PERSON_PX / float(np.median(lengths(image.xyxy))))
        for index, image in enumerate(images)
        if len(image.xyxy)
    }
    usual_scale = float(np.median([images[index].scale * factor for index, factor in factors.items()] or [1]))
    return [
        _resized(image, factors.get(index, min(1.0, usual_scale / image.scale))) for index, image in enumerate(images)
    ]


def _resized(image: LabelledImage, factor: float) -> LabelledImage:
    width, height = (max(1, round(side * factor)) for side in image.size_wh)
    stretch = np.tile(np.divide((width, height), image.size_wh), 2).astype(np.float32)
    return replace(
        image,
        size_wh=(width, height),
        xyxy=image.xyxy * stretch,
        ignore_xyxy=image.ignore_xyxy * stretch,
        scale=image.scale * float(np.sqrt(stretch[0] * stretch[1])),
    )


def resize(pixels: Pixels, size_wh: tuple[int, int]) -> Pixels:
    method = cv2.INTER_AREA if size_wh[0] <= pixels.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size_wh, interpolation=method), np.uint8)


def dusk(pixels: Pixels, image: LabelledImage, rng: np.random.Generator) -> Pixels:
    """Three stops darker and a little blue, with sensor noise."""
    light_bgr = np.array([1.25, 1.0, 0.8]) / 8
    dark = _toned(pixels, LEVELS[:, None] * light_bgr ** (1 / GAMMA))
    return np.clip(dark + 4 * rng.standard_normal(dark.shape, np.float32), 0, 255).round().astype(np.uint8)


def flat_log(pixels: Pixels, image: LabelledImage, rng: np.random.Generator) -> Pixels:
    """Ungraded log video: lifted blacks, lowered whites and half the saturation."""
    grey = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    pale = np.asarray(cv2.addWeighted(pixels, 0.5, grey, 0.5, 0), np.uint8)
    return _toned(pale, 0.12 + 0.63 * np.log1p(30 * LEVELS[:, None] ** GAMMA) / np.log1p(30))


def haze(pixels: Pixels, image: LabelledImage, rng: np.random.Generator) -> Pixels:
    """Pale air that lets 40% of the scene through."""
    return _toned(pixels, 0.4 * LEVELS[:, None] + 0.6 * np.array([0.85, 0.82, 0.8]))


def blur(pixels: Pixels, image: LabelledImage, rng: np.random.Generator) -> Pixels:
    """Seven pixels of motion in a random direction."""
    angle = rng.uniform(0, np.pi)
    steps = np.linspace(-3.49, 3.49, 70)
    kernel = np.zeros((7, 7), np.float32)
    np.add.at(kernel, tuple(3 + np.rint(steps * along).astype(int) for along in (np.sin(angle), np.cos(angle))), 1 / 70)
    return np.asarray(cv2.filter2D(pixels, -1, kernel), np.uint8)


def half_hidden(pixels: Pixels, image: LabelledImage, rng: np.random.Generator) -> Pixels:
    """One end of each person is covered with the ground beside them."""
    hidden = pixels.copy()
    for x1, y1, x2, y2 in np.rint(image.xyxy).astype(int):
        if y2 - y1 >= x2 - x1:
            _cover_rows(hidden, pixels, (x1, y1, x2, y2), rng)
        else:
            _cover_rows(hidden.swapaxes(0, 1), pixels.swapaxes(0, 1), (y1, x1, y2, x2), rng)
    return hidden


def _cover_rows(hidden: Pixels, pixels: Pixels, box: tuple[int, int, int, int], rng: np.random.Generator) -> None:
    x1, y1, x2, y2 = box
    middle, width = (y1 + y2) // 2, x2 - x1
    rows = slice(y1, middle) if rng.random() < 0.5 else slice(middle, y2)
    ground = x1 - width if x1 >= width else x2
    hidden[rows, x1:x2] = pixels[rows].take(range(ground, ground + width), axis=1, mode="clip")


def _toned(pixels: Pixels, curve: NDArray[np.float64]) -> Pixels:
    """`curve` has 256 rows from 0 to 1, and one column or one for each channel."""
    table = np.broadcast_to(curve * 255, (1, 256, 3)).round().astype(np.uint8)
    return np.asarray(cv2.LUT(pixels, table), np.uint8)


CONDITIONS: dict[str, Condition] = {
    "dusk": dusk,
    "flat-log": flat_log,
    "haze": haze,
    "blur": blur,
    "half-hidden": half_hidden,
}
