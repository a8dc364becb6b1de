"""Many boxes on one person become one; neighbours stay apart."""

import numpy as np
from numpy.typing import NDArray

from harrier.model.runtime.detections import Detections

SAME_IOU = 0.5
PART_SHARE = 0.8  # a box with this much of itself inside another shows a part of the same person
VOTING_IOU = 0.55


def shared_area(xyxy: NDArray[np.float32], others: NDArray[np.float32]) -> NDArray[np.float32]:
    """The arguments broadcast."""
    sides = (np.minimum(xyxy[..., 2:], others[..., 2:]) - np.maximum(xyxy[..., :2], others[..., :2])).clip(0)
    return sides[..., 0] * sides[..., 1]


def merge(found: Detections, part_share: float = PART_SHARE) -> Detections:
    """Best first. Each kept box is the score-weighted mean of those that agree with it."""
    found = found[np.argsort(found.xyxy[:, 0], kind="stable")]
    xyxy, areas = found.xyxy, found.xywh[:, 2:].prod(1) + 1e-6
    # Sorted by left edge, a box can meet only a short run of others.
    firsts = np.searchsorted(xyxy[:, 0], xyxy[:, 0] - found.xywh[:, 2].max(initial=0))
    lasts = np.searchsorted(xyxy[:, 0], xyxy[:, 2], side="right")
    waiting = np.ones(len(found), bool)
    kept, boxes = [], []
    for best in np.argsort(-found.score, kind="stable"):
        if not waiting[best]:
            continue
        near = slice(firsts[best], lasts[best])
        shared = shared_area(xyxy[near], xyxy[best]) * (found.class_id[near] == found.class_id[best])
        iou = shared / (areas[near] + areas[best] - shared)
        votes = (iou > VOTING_IOU) * waiting[near] * found.score[near] ** 2
        kept.append(best)
        boxes.append(votes @ xyxy[near] / votes.sum() if votes.any() else xyxy[best])
        waiting[near] &= (iou <= SAME_IOU) & (shared <= part_share * np.minimum(areas[near], areas[best]))
    return Detections(np.array(boxes, np.float32).reshape(-1, 4), found.score[kept], found.class_id[kept])
