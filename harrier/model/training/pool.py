"""Training images held on the device in one flat buffer, so that crops are cut without the CPU."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from harrier.model.runtime.tiling import PAD_GREY
from harrier.model.training.labelled import LabelledImage
from harrier.model.training.labels.folders import read_image

SIZES = 3  # full, half and quarter, so that shrunk crops do not alias


@dataclass(frozen=True)
class TrainingImage:
    labelled: LabelledImage
    object_weight: float  # how often each of its objects is drawn
    terrain: bool  # ground like that which will be searched


def weigh(sets: list[tuple[list[LabelledImage], bool]]) -> list[TrainingImage]:
    """Damps large sets and crowded pictures, which would otherwise be nearly all that the network sees."""
    weighed = []
    for images, terrain in sets:
        counts = np.array([len(image.xyxy) for image in images])
        per_object = np.cbrt(counts.sum()) / max(1, np.sqrt(counts).sum()) / np.sqrt(counts.clip(1))
        weighed += [TrainingImage(image, weight, terrain) for image, weight in zip(images, per_object, strict=True)]
    return weighed


def read_rgba(image: LabelledImage) -> NDArray[np.uint8]:
    """Alpha is 0 in ignore regions."""
    rgba = np.asarray(cv2.cvtColor(read_image(image), cv2.COLOR_BGR2RGBA), np.uint8)
    for left, top, right, bottom in image.ignore_xyxy.round().astype(int).clip(0):
        rgba[top:bottom, left:right, 3] = 0
    return rgba


class ImagePool:
    def __init__(self, images: list[TrainingImage], device: torch.device) -> None:
        def tensor(values: object, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.as_tensor(np.asarray(values), dtype=dtype, device=device)

        self.images = images
        size_wh = np.array([image.labelled.size_wh for image in images])
        level_wh = np.maximum(1, size_wh[:, None] >> np.arange(SIZES)[:, None])
        ends = level_wh.prod(2).cumsum().reshape(-1, SIZES)
        starts = ends - level_wh.prod(2)
        self.size_wh, self.level_wh, self.starts = tensor(size_wh), tensor(level_wh), tensor(starts, torch.int64)
        self.pixels = torch.empty(int(ends[-1, -1]), dtype=torch.int32, device=device)

        def load(index: int) -> None:
            rgba = read_rgba(images[index].labelled)
            for start, end, wh in zip(starts[index], ends[index], level_wh[index], strict=True):
                level = cv2.resize(rgba, wh.tolist(), interpolation=cv2.INTER_AREA)
                self.pixels[start:end] = torch.from_numpy(level.view(np.int32).ravel())

        with ThreadPoolExecutor() as threads:
            list(threads.map(load, range(len(images))))

        labels = np.zeros((len(images), max(1, *(len(image.labelled.xyxy) for image in images)), 6))
        for rows, image in zip(labels, images, strict=True):
            count = len(image.labelled.xyxy)
            rows[:count, :4], rows[:count, 4] = image.labelled.xyxy, image.labelled.class_id
            rows[:count, 5] = image.object_weight
        self.xyxy, self.class_id = tensor(labels[..., :4]), tensor(labels[..., 4], torch.int64)
        self.object_weight = tensor(labels[..., 5])
        self.terrain = tensor([image.terrain for image in images], torch.bool)

    def sample(self, image: Tensor, xy: Tensor, zoom: Tensor) -> Tensor:
        """Bilinear RGBA in 0..1 at the source positions `xy` [batch, height, width, 2]."""
        level = (0.35 - zoom.log2()).floor().clamp(0, SIZES - 1).long()
        wh = self.level_wh[image, level][:, None, None]
        at = xy * (wh / self.size_wh[image][:, None, None]) - 0.5
        low = at.floor()
        across, down = (at - low)[..., :1], (at - low)[..., 1:]
        x0, y0 = torch.minimum(low.clamp(min=0), wh - 1).long().unbind(-1)
        x1, y1 = torch.minimum((low + 1).clamp(min=0), wh - 1).long().unbind(-1)

        def row(y: Tensor) -> Tensor:
            start = self.starts[image, level][:, None, None] + y * wh[..., 0].long()
            left, right = (self.pixels[start + x][..., None].view(torch.uint8).float() for x in (x0, x1))
            return left.lerp(right, across)

        rgba = row(y0).lerp(row(y1), down)
        outside = ((at < -0.5) | (at > wh - 0.5)).any(-1, keepdim=True)
        rgba[..., :3].masked_fill_(outside, PAD_GREY)
        return rgba.permute(0, 3, 1, 2).contiguous() / 255  # planes are twice as quick to augment on a CPU
