"""Trains a teacher for the second look, on what it will be shown: close-ups of a detector's candidates."""

import dataclasses

import torch
from torch import Tensor, nn

from harrier.model.nn.head import DetectionNetwork, Predictions
from harrier.model.nn.teacher import Block
from harrier.model.runtime.second_look import CLOSE_VIEWS, GLANCE, MOST_ENLARGED, View
from harrier.model.training.checkpoint import Checkpoint
from harrier.model.training.crops import Batch, Views, label_crops, pixel_centres
from harrier.model.training.cutouts import Cutout
from harrier.model.training.draws import Draws
from harrier.model.training.trainer import Trainer

VIEWS = (GLANCE, dataclasses.replace(CLOSE_VIEWS[0], side_px=48))  # less of its surroundings, so that it fits in a crop
UNLABELLED_SCORE = 0.45  # in a street, a stronger false alarm is often a person whom the labels missed
WORTH_A_LOOK = 0.2


class CloseUpTrainer(Trainer):
    def __init__(
        self, start: Checkpoint, cutouts: list[Cutout], searcher: DetectionNetwork, device: torch.device
    ) -> None:
        super().__init__(start, cutouts, None, device)
        self.live.eval()  # close-ups would give batch norm other statistics than the ones it has learnt with
        for block in self.live.modules():
            if isinstance(block, Block):
                block.conv_dw.requires_grad_(False)  # a hundredth of the weights, but half of a CPU's time
        self.searcher = searcher.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def draw_batch(self, size: int) -> tuple[Batch, Views, Tensor]:
        batch, views, genuine = super().draw_batch(size)
        self.on_terrain = self.cropper.pool.terrain[views.image]
        # The searcher never learns, so mining its false alarms twice would leave only the worst few.
        return batch, views, genuine & ~views.mined

    def _losses(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        with torch.no_grad():
            with self._mixed_precision():
                found = self.searcher(batch.images)
            score = found.class_logits.amax(-1).float().sigmoid()
            stray = score * batch.on_bare_ground(found.centres_xy)
            score = score * (self.on_terrain | (stray.amax(1) < UNLABELLED_SCORE))[:, None]
            crops, xyxy = choose_candidates(batch, found, score)
        losses = [
            Trainer._losses(self, close_ups(batch, crops[turn :: len(VIEWS)], xyxy[turn :: len(VIEWS)], view))[0]
            for turn, view in enumerate(VIEWS)
        ]
        return torch.stack(losses).mean(0), found.centres_xy, score


def choose_candidates(batch: Batch, found: Predictions, score: Tensor) -> tuple[Tensor, Tensor]:
    """Half of the crops, and a box in each, drawn at random in favour of those that score."""

    def by_lot(weights: Tensor) -> Tensor:
        return weights / torch.empty_like(weights).exponential_()

    score = score * batch.care_at(found.centres_xy)
    position = by_lot(score.square()).argmax(1, keepdim=True)
    crops = by_lot(score.gather(1, position)[:, 0].clamp(max=WORTH_A_LOOK)).topk(max(2, len(score) // 2)).indices
    return crops, found.xyxy()[crops, position[crops, 0]]


def close_ups(batch: Batch, crops: Tensor, xyxy: Tensor, view: View) -> Batch:
    """Framed and stood on end as the second look does it, give or take."""
    size, crop_px, draw = view.side_px, batch.images.shape[-1], Draws(xyxy.device, len(crops), 1)
    length = (xyxy[:, 2:] - xyxy[:, :2]).amax(1, keepdim=True)
    zoom = (view.person_px / length).clamp(max=MOST_ENLARGED) * draw.log_uniform(0.85, 1.18)
    zoom = zoom.clamp(min=size / crop_px)
    corner = ((xyxy[:, :2] + xyxy[:, 2:] - size / zoom) / 2).clamp(min=0).minimum(crop_px - size / zoom)

    def sample(maps: Tensor, side: int, mode: str) -> Tensor:
        xy = corner[:, None] + pixel_centres(size, xyxy.device, size // side) / zoom[:, None]
        grid = (2 * xy / crop_px - 1).unflatten(1, (side, side))
        return nn.functional.grid_sample(maps[crops], grid, mode, "border", align_corners=False)

    enlarged, shrunk = (sample(batch.images, size, mode) for mode in ("bicubic", "bilinear"))
    images = torch.where(zoom[..., None, None] > 1, enlarged.clamp(0, 1), shrunk)
    care = sample(batch.care[:, None].float(), batch.care.shape[-1] * size // crop_px, "nearest")[:, 0] > 0
    boxes = (batch.xyxy[crops] - corner.repeat(1, 2)[:, None]) * zoom[:, None] * batch.used[crops, :, None]
    wide = (xyxy[:, 2] - xyxy[:, 0] > xyxy[:, 3] - xyxy[:, 1])[:, None, None]
    images, care = torch.where(wide[..., None], images.mT, images), torch.where(wide, care.mT, care)
    boxes = torch.where(wide, boxes.unflatten(-1, (2, 2)).flip(-1).flatten(-2), boxes)
    images = images.contiguous(memory_format=torch.channels_last)
    return label_crops(images, boxes, batch.class_id[crops], care)
