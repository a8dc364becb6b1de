"""The boxes found in one frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Export shifts each model's scores so that these mean the same for all of them.
DEFAULT_MIN_SCORE = 0.5  # about one false alarm a photo on validation data
STORED_MIN_SCORE = 0.2  # kept, so that sensitivity can rise without another scan


def shifted_score(score: Any, logit_shift: float) -> Any:
    odds = score * math.exp(logit_shift)
    return odds / (odds + 1 - score)


@dataclass(frozen=True)
class Detections:
    xyxy: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 4), np.float32))
    score: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    class_id: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Detections":
        return Detections(self.xyxy[rows], self.score[rows], self.class_id[rows])

    @property
    def xywh(self) -> NDArray[np.float32]:
        return np.hstack([self.xyxy[:, :2], self.xyxy[:, 2:] - self.xyxy[:, :2]])

    @property
    def centres(self) -> NDArray[np.floating]:
        return (self.xyxy[:, :2] + self.xyxy[:, 2:]) / 2

    def moved(self, scale: float = 1.0, offset_xy: tuple[float, float] = (0, 0)) -> "Detections":
        """The same boxes, multiplied by `scale` and then shifted."""
        xyxy = (self.xyxy * scale + np.tile(offset_xy, 2)).astype(np.float32)
        return Detections(xyxy, self.score, self.class_id)

    def shifted(self, logit_shift: float) -> "Detections":
        return Detections(self.xyxy, shifted_score(self.score, logit_shift), self.class_id)

    @staticmethod
    def join(parts: Sequence["Detections"]) -> "Detections":
        parts = [Detections(), *parts]
        return Detections(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.class_id for part in parts]),
        )
