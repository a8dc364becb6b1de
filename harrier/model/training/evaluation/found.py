"""People found against false alarms: the figure that matters in a search.

A person is found when a detection's centre lies in their box. False alarms are detections on photos without
people, and a "photo" is 12 million source pixels. Every box and detection given here counts as a person.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harrier.model.runtime.detections import Detections
from harrier.model.training.labelled import LabelledImage

PHOTO_PIXELS = 12e6


@dataclass(frozen=True)
class Tally:
    """Scores of a set of images, from which the outcome at any threshold follows."""

    person_scores: NDArray[np.float64]  # each person's best detection; -inf for none
    person_px: NDArray[np.float64]  # the longer side of each person's box
    alarm_scores: NDArray[np.float64]  # highest first
    photos: float  # the area on which alarms were counted

    def found(self, min_score: float) -> float | None:
        """The share of people found; None where there are none."""
        return float(np.mean(self.person_scores >= min_score)) if len(self.person_scores) else None

    def false_alarms(self, min_score: float) -> float | None:
        """False alarms a photo; None where there was nothing to count them on."""
        return int(np.sum(self.alarm_scores >= min_score)) / self.photos if self.photos else None

    def threshold(self, false_alarms: float) -> float | None:
        """The lowest threshold that raises at most this many false alarms a photo."""
        if not self.photos:
            return None
        allowed = int(false_alarms * self.photos + 1e-9)
        if allowed >= len(self.alarm_scores):
            return 0.0
        return float(np.nextafter(np.float32(self.alarm_scores[allowed]), np.float32(np.inf)))

    def found_at(self, false_alarms: float) -> float | None:
        threshold = self.threshold(false_alarms)
        return None if threshold is None else self.found(threshold)

    def mean_found_at(self, rates: NDArray[np.float64]) -> float:
        """Steadier than the share at one rate, which a few false alarms can move by points."""
        return float(np.mean([self.found_at(rate) or 0 for rate in rates]))


def tally(images: Sequence[LabelledImage], detections: Sequence[Detections], on_all_photos: bool = False) -> Tally:
    """`on_all_photos` also counts alarms between people, for sets that have no photo without any."""
    pairs = list(zip(images, detections, strict=True))
    counted = [(image, boxes) for image, boxes in pairs if on_all_photos or not len(image.xyxy)]
    return Tally(
        person_scores=_joined([person_scores(image, boxes) for image, boxes in pairs]),
        person_px=_joined([lengths(image.xyxy) for image in images]),
        alarm_scores=-np.sort(-_joined([strays(image, boxes).score for image, boxes in counted])),
        photos=sum(image.size_wh[0] * image.size_wh[1] / image.scale**2 for image, _ in counted) / PHOTO_PIXELS,
    )


def person_scores(image: LabelledImage, detections: Detections) -> NDArray[np.floating]:
    scores = np.where(_centres_inside(image.xyxy, detections), detections.score, -np.inf)
    return scores.max(axis=1, initial=-np.inf)


def strays(image: LabelledImage, detections: Detections) -> Detections:
    """The detections that lie on nobody and in no ignored region."""
    inside = _centres_inside(np.vstack([image.xyxy, image.ignore_xyxy]), detections)
    return detections[np.flatnonzero(~inside.any(axis=0))]


def lengths(xyxy: NDArray[np.float32]) -> NDArray[np.float32]:
    return (xyxy[:, 2:] - xyxy[:, :2]).max(axis=1)


def _centres_inside(xyxy: NDArray[np.float32], detections: Detections) -> NDArray[np.bool_]:
    """A row for each box and a column for each detection."""
    centres = detections.centres
    return np.all((centres >= xyxy[:, None, :2]) & (centres <= xyxy[:, None, 2:]), axis=2)


def _joined(parts: Sequence[NDArray[np.floating]]) -> NDArray[np.float64]:
    return np.concatenate([np.empty(0), *parts])
