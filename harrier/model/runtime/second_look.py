"""Looks again at each candidate: through the model's teacher or, without one, mirrored and then turned.

Among a million stones a few happen to fool a small network in one view. They rarely fool a large one, or three views.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from harrier.model.runtime.catalogue import Model
from harrier.model.runtime.detections import Detections
from harrier.model.runtime.merging import merge, shared_area

FAINT, CLEAR, PLAIN = 0.15, 0.5, 0.65  # in the network's own scores
NEAR_ALERT = 0.8  # of the model's threshold
IN_DOUBT = (0.6, 1.4)  # likewise; between these a further view can change the verdict
FIRST_PER_MEGAPIXEL, MOST_PER_MEGAPIXEL = 2, 16
ROUND, CONFIRMED = 4, 2  # once this many of a round alert, the stronger ones need no close look
GLANCES_PER_MEGAPIXEL = 256
MOST_ENLARGED = 1.5
REFITTING_IOU = 0.3
APART_SHARE = 0.25  # the most that two people who were in one box overlap
MIRROR, TURN = np.array([[-1, 0], [0, 1]]), np.array([[0, 1], [-1, 0]])

Detect = Callable[[Path, list[NDArray[np.uint8]]], Iterator[Detections]]


@dataclass(frozen=True)
class View:
    side_px: int
    person_px: int  # the length at which it shows a candidate
    axes: NDArray[np.integer]  # from the picture's to the view's
    weight: float  # the first score's is 1
    upright: bool = False  # first turns a wide box on end: a person lying down then looks like the many who stand

    def axes_for(self, xyxy: NDArray[np.float32]) -> NDArray[np.integer]:
        width, height = xyxy[2:] - xyxy[:2]
        return self.axes @ TURN if self.upright and width > height else self.axes

    def frame(self, xyxy: NDArray[np.float32], picture: NDArray[np.uint8]) -> tuple[NDArray[np.integer], int]:
        """The corner and side of a square round the box, moved inside the picture: an invented edge raises alarms."""
        shrink = max(1 / MOST_ENLARGED, float((xyxy[2:] - xyxy[:2]).max()) / self.person_px)
        side = min(round(self.side_px * shrink), *picture.shape[:2])
        corner = ((xyxy[:2] + xyxy[2:] - side) / 2).round().astype(int)
        return corner.clip(0, np.array(picture.shape[1::-1]) - side), side

    def cut(self, xyxy: NDArray[np.float32], picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        (x, y), side = self.frame(xyxy, picture)
        method = cv2.INTER_AREA if side > self.side_px else cv2.INTER_CUBIC
        crop = cv2.resize(picture[y : y + side, x : x + side], (self.side_px, self.side_px), interpolation=method)
        axes = self.axes_for(xyxy)
        across, down = axes.sum(1)
        return np.asarray((crop if axes[0, 0] else crop.swapaxes(0, 1))[::down, ::across], np.uint8)

    def to_picture(self, answer: Detections, xyxy: NDArray[np.float32], picture: NDArray[np.uint8]) -> Detections:
        corner, side = self.frame(xyxy, picture)
        corners = ((answer.xyxy.reshape(-1, 2, 2) / self.side_px - 0.5) @ self.axes_for(xyxy) + 0.5) * side + corner
        return Detections(np.hstack([corners.min(1), corners.max(1)]).astype(np.float32), answer.score, answer.class_id)


GLANCE = View(32, 20, MIRROR, 1, upright=True)  # a quarter of the work of a close view
CLOSE_VIEWS = [View(64, 26, axes, 1.25, upright=True) for axes in (MIRROR, TURN @ TURN)]  # either end may be the head
OWN_VIEWS = [View(160, 36, MIRROR, 1), View(160, 26, TURN, 1)]


def look_again(model: Model, picture: NDArray[np.uint8], found: Detections, detect: Detect) -> Detections:
    """Rescores `found`, which is best first.

    The close look goes from the weakest that could alert upwards, until they prove real. A teacher glances at the rest.
    """
    graph, close = (model.teacher_graph, CLOSE_VIEWS) if model.teacher else (model.graph, OWN_VIEWS)
    megapixels = max(1, picture.size / 3e6)
    at_first = max(ROUND, round(FIRST_PER_MEGAPIXEL * megapixels))
    likely = int((found.score >= NEAR_ALERT * model.threshold).sum())
    candidates = found[: max(likely, int((found.score >= FAINT).sum()))]
    judged: dict[int, Detections] = {}

    def judge(rows: Sequence[int], views: list[View]) -> None:
        seen: dict[int, list[Detections]] = {row: [] for row in rows}
        for taken, view in enumerate(views, 1):
            answers = detect(graph, [view.cut(found.xyxy[row], picture) for row in rows])
            for row, answer in zip(rows, answers, strict=True):
                answer = merge(view.to_picture(answer, found.xyxy[row], picture))
                seen[row].append(_not_anothers(answer, candidates, row))
                judged[row] = _judged(candidates, row, views[:taken], seen[row], may_split=model.teacher)
            rows = [row for row in rows if IN_DOUBT[0] <= judged[row].score.max() / model.threshold < IN_DOUBT[1]]

    # Quiet ground has time for faint candidates too.
    start = min(len(candidates), max(likely, at_first), math.ceil(MOST_PER_MEGAPIXEL * megapixels))
    count = at_first
    while start:
        judge(rows := range(max(0, start - count), start), close)
        start, count = rows.start, ROUND
        if sum(judged[row].score.max() >= model.threshold for row in rows[:ROUND]) >= CONFIRMED:
            break
    if model.teacher:
        end = min(len(candidates), math.ceil(GLANCES_PER_MEGAPIXEL * megapixels))
        judge(rest := [row for row in range(end) if row not in judged and found.score[row] < PLAIN], [GLANCE])
        # A glance alone never takes back an alert.
        judge([row for row in rest if judged[row].score.max() < model.threshold <= found.score[row]], close)
    return Detections.join([*judged.values(), found[~np.isin(np.arange(len(found)), list(judged))]])


def _judged(candidates: Detections, row: int, views: list[View], seen: list[Detections], may_split: bool) -> Detections:
    candidate = candidates[row : row + 1]
    weights = np.array([view.weight for view in views], np.float32)
    for weight, each in zip(weights, seen, strict=True):
        if may_split and len(parts := _parts(candidates, row, each)) > 1:
            return replace(parts, score=(candidate.score + weight * parts.score) / (1 + weight))
    agreeing = np.array([each.score[_within(each, candidate)[:, 0]].max(initial=0) for each in seen])
    return replace(_refitted(candidate, seen), score=(candidate.score + weights @ agreeing) / (1 + weights.sum()))


def _refitted(candidate: Detections, seen: list[Detections]) -> Detections:
    """Averages its box, by score, with the box in each view that fits it best."""
    voters = [candidate]
    for each in filter(len, seen):
        fit = _iou(each, candidate)[:, 0]
        if fit[best := fit.argmax()] > REFITTING_IOU:
            voters.append(each[best : best + 1])
    votes = Detections.join(voters)
    return replace(candidate, xyxy=(votes.score @ votes.xyxy / votes.score.sum())[None])


def _parts(candidates: Detections, row: int, seen: Detections) -> Detections:
    """What is clearly seen against one candidate and is no other: a pair, or a person and a pack, can share a box."""
    parts = merge(seen[seen.score >= CLEAR], APART_SHARE)
    touching = shared_area(parts.xyxy, candidates.xyxy[row]) > 0
    return parts[touching & ~np.delete(_within(parts, candidates), row, 1).any(1)]


def _not_anothers(seen: Detections, candidates: Detections, row: int) -> Detections:
    """Leaves out what a better candidate fits more closely, so that a second box on a person is not confirmed."""
    rivals = candidates[: row + 1]
    iou = _iou(seen, rivals)
    return seen[(iou[:, row] == iou.max(1)) & (seen.class_id == rivals.class_id[row])]


def _iou(seen: Detections, candidates: Detections) -> NDArray[np.float32]:
    shared = shared_area(seen.xyxy[:, None], candidates.xyxy)
    return shared / (seen.xywh[:, None, 2:].prod(2) + candidates.xywh[:, 2:].prod(1) - shared)


def _within(seen: Detections, candidates: Detections) -> NDArray[np.bool_]:
    """[seen, candidate]: whether the centre of the one lies in the box of the other."""
    reach = np.maximum(4, candidates.xywh[:, 2:] / 2)
    return np.all(abs(seen.centres[:, None] - candidates.centres) < reach, axis=2)
