"""A detection together with all that is known of where and when it was made."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from harrier.app.geo.position import NoPosition, Position
from harrier.app.geo.view import View
from harrier.app.pipeline.facts import AnalysedFrame, Detection
from harrier.app.pipeline.grouping.groups import DetectionKey
from harrier.model.runtime.detections import DEFAULT_MIN_SCORE

NO_TELEMETRY = NoPosition("There is no telemetry for this moment.")
_EDGE_PX = 2.0


@dataclass(frozen=True, slots=True, eq=False)
class Glimpse:
    key: DetectionKey
    detection: Detection
    sensor: str
    at_edge: bool  # the frame may have cut it in two
    echo: bool  # a weak second box on something stronger; followed, it would become a second sighting
    view: View | None
    place: Position | NoPosition
    flight: Hashable
    clock_s: float | None  # by the camera's own clock, which is all that most consumer drones record

    @property
    def position(self) -> Position | None:
        return self.place if isinstance(self.place, Position) else None

    @property
    def size(self) -> tuple[float, float]:
        return self.detection.box[2:]

    @property
    def length(self) -> float:
        return max(*self.size, 1.0)

    @property
    def utc_s(self) -> float | None:
        utc = self.view and self.view.pose.utc
        return utc.timestamp() if utc else None

    @property
    def order(self) -> float:
        """Sorts glimpses by time, as far as that is known."""
        return self.utc_s or self.clock_s or self.key.time_s or 0.0

    def seconds_after(self, other: "Glimpse") -> float | None:
        if self.key.source == other.key.source and self.key.time_s is not None and other.key.time_s is not None:
            return self.key.time_s - other.key.time_s
        for mine, theirs in ((self.utc_s, other.utc_s), (self.clock_s, other.clock_s)):
            if mine is not None and theirs is not None:
                return mine - theirs
        return None


def centre(detection: Detection) -> tuple[float, float]:
    x, y, w, h = detection.box
    return x + w / 2, y + h / 2


def glimpses_in(
    source: str, frame: AnalysedFrame, view: View | None, flight: Hashable, clock: datetime | None = None
) -> list[Glimpse]:
    if not frame.detections:
        return []
    centres = [centre(detection) for detection in frame.detections]
    places = view.locate(centres) if view else [NO_TELEMETRY] * len(centres)
    clock_s = clock.replace(tzinfo=UTC).timestamp() + (frame.time_s or 0) if clock else None
    echoes, glimpses = _echoes(frame.detections), []
    for number, (detection, place) in enumerate(zip(frame.detections, places, strict=True)):
        x, y, w, h = detection.box
        at_edge = min(x, y, frame.width - x - w, frame.height - y - h) < _EDGE_PX
        key = DetectionKey(source, frame.time_s, number)
        glimpses.append(Glimpse(key, detection, frame.sensor, at_edge, echoes[number], view, place, flight, clock_s))
    return glimpses


def _echoes(detections: tuple[Detection, ...]) -> list[bool]:
    boxes, scores = np.array([each.box for each in detections]), np.array([each.score for each in detections])
    offsets = np.array([centre(each) for each in detections])[:, None] - boxes[:, :2]
    centred_in = ((offsets >= 0) & (offsets <= boxes[:, 2:])).all(axis=2)
    outscored = ((centred_in | centred_in.T) & (scores > scores[:, None])).any(axis=1)
    return (outscored & (scores < DEFAULT_MIN_SCORE)).tolist()
