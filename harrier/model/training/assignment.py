"""Task-aligned assignment (Feng et al., 2021): which positions learn which object, and towards what score."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

CANDIDATES = 10
SCORE_POWER, OVERLAP_POWER = 0.5, 6.0
SMALLEST_REACH_PX = 4.1  # so that an object smaller than a stride still has positions


class Assignment(NamedTuple):
    slot: Tensor  # [batch, position]: the object that a position learns
    score: Tensor  # [batch, position]: its target score; 0 for background


def complete_iou(a: Tensor, b: Tensor) -> Tensor:
    """CIoU (Zheng et al., 2020) of xyxy boxes that broadcast against each other."""
    # One plane for each coordinate, since a CPU cannot vectorise a last axis of two.
    (a_left, a_top, a_right, a_bottom), (b_left, b_top, b_right, b_bottom) = (
        xyxy.movedim(-1, 0).contiguous() for xyxy in (a, b)
    )
    a_width, a_height = a_right - a_left + 1e-7, a_bottom - a_top + 1e-7
    b_width, b_height = b_right - b_left + 1e-7, b_bottom - b_top + 1e-7
    across = a_right.minimum(b_right) - a_left.maximum(b_left)
    down = a_bottom.minimum(b_bottom) - a_top.maximum(b_top)
    shared = across.clamp(min=0) * down.clamp(min=0)
    iou = shared / (a_width * a_height + b_width * b_height - shared + 1e-7)
    hull = (a_width + b_width - across).square() + (a_height + b_height - down).square()
    apart = (a_left + a_right - (b_left + b_right)).square() + (a_top + a_bottom - (b_top + b_bottom)).square()
    shape = (2 / math.pi * (a_width.atan2(a_height) - b_width.atan2(b_height))).square()
    trade_off = (shape / (1 - iou + shape + 1e-7)).detach()
    return iou - apart / (4 * hull + 1e-7) - trade_off * shape


def inside(centres_xy: Tensor, xyxy: Tensor) -> Tensor:
    """[batch, slot, position]"""
    middle, reach = (xyxy[..., :2] + xyxy[..., 2:]) / 2, ((xyxy[..., 2:] - xyxy[..., :2]) / 2).clamp(SMALLEST_REACH_PX)
    across, down = ((centres_xy[:, axis] - middle[..., axis, None]).abs() < reach[..., axis, None] for axis in (0, 1))
    return across & down


@torch.no_grad()
def assign(
    scores: Tensor, found_xyxy: Tensor, centres_xy: Tensor, xyxy: Tensor, class_id: Tensor, used: Tensor
) -> Assignment:
    """`scores` is [batch, position, class]; the labels are [batch, slot]."""
    by_class = scores.transpose(1, 2)
    overlap = complete_iou(xyxy[:, :, None], found_xyxy[:, None]).clamp(min=0.01)
    overlap = overlap * (inside(centres_xy, xyxy) & used[..., None])
    alignment = (by_class**SCORE_POWER).gather(1, class_id[..., None].expand_as(overlap)) * overlap**OVERLAP_POWER
    alignment, position = alignment.topk(min(CANDIDATES, alignment.shape[2]), 2, sorted=False)
    overlap = overlap.gather(2, position)

    def best_at_each_position(values: Tensor) -> Tensor:
        return values.new_zeros(scores.shape[:2]).scatter_reduce(1, position.flatten(1), values.flatten(1), "amax")

    def at_candidates(values: Tensor) -> Tensor:
        return values.gather(1, position.flatten(1)).view_as(position)

    # A position wanted by two objects goes to the one that its box overlaps more.
    slots = torch.arange(xyxy.shape[1], device=xyxy.device)[:, None]
    slot = best_at_each_position(slots * (overlap == at_candidates(best_at_each_position(overlap))))
    won = (at_candidates(slot) == slots) & (overlap > 0)
    alignment, overlap = alignment * won, overlap * won
    target = alignment / alignment.amax(2, keepdim=True).clamp(min=1e-30) * overlap.amax(2, keepdim=True)
    return Assignment(slot, best_at_each_position(target))
