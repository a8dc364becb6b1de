"""Finds people in a frame of any size, from either kind of camera."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harrier.model.runtime.catalogue import DEFAULTS, Model, find_model
from harrier.model.runtime.detections import STORED_MIN_SCORE, Detections
from harrier.model.runtime.engine import Engine
from harrier.model.runtime.merging import merge
from harrier.model.runtime.search import search
from harrier.model.runtime.sensor import Pane, split_by_sensor

PERSON_NAMES = {"person", "people", "pedestrian", "human"}
# Too small for a shortcut to be worth its risk. Thermal cameras save their frames enlarged twice.
ALWAYS_WHOLE_PIXELS = {"visible": 640 * 512, "thermal": 1280 * 1024}


@dataclass(frozen=True)
class Look:
    detections: Detections
    model: str
    sensor: str
    notice: str | None = None
    inset: tuple[int, int, int, int] | None = None  # x, y, width and height of a pane smaller than the frame


class Detector:
    """With no `model`, each frame gets the default model for its sensor."""

    def __init__(
        self,
        model: str | Path | None = None,
        model_folder: Path | None = None,
        threads: int | None = None,
        min_score: float = STORED_MIN_SCORE,
        people_only: bool = True,
    ) -> None:
        self.min_score, self._people_only, self._automatic = min_score, people_only, model is None
        chosen = [find_model(name, model_folder) for name in ([model] if model else DEFAULTS.values())]
        self.models = {each.sensor: each for each in chosen}
        self._engine = Engine(threads)
        self._engine.load(chosen[0].graph)  # so that `device` is true from the start

    @property
    def device(self) -> str:
        return self._engine.device

    @property
    def device_note(self) -> str | None:
        return self._engine.device_note

    def detect(self, frame: NDArray[np.uint8], exhaustive: bool = False, person_px: float | None = None) -> Look:
        """`frame` is BGR. `person_px` is a person's length where the ground resolution is known."""
        panes, notice = (
            split_by_sensor(frame) if self._automatic else ([Pane(next(iter(self.models)), (0, 0), frame)], None)
        )
        # The panes of a split screen have different lenses.
        person_px = person_px if len(panes) == 1 else None
        parts = [
            self._search(self.models[pane.sensor], pane.picture, exhaustive, person_px).moved(offset_xy=pane.corner_xy)
            for pane in panes
        ]
        found = parts[0] if len(parts) == 1 else merge(Detections.join(parts))
        smaller = (pane for pane in panes if pane.picture.size < frame.size)
        insets = ((*pane.corner_xy, pane.picture.shape[1], pane.picture.shape[0]) for pane in smaller)
        return Look(found, self.models[panes[0].sensor].name, panes[0].sensor, notice, next(insets, None))

    def _search(
        self, model: Model, picture: NDArray[np.uint8], exhaustive: bool, person_px: float | None
    ) -> Detections:
        exhaustive |= picture.shape[0] * picture.shape[1] <= ALWAYS_WHOLE_PIXELS[model.sensor]
        found = search(self._engine, model, picture, self.min_score, exhaustive, person_px)
        people = [index for index, name in enumerate(model.classes) if name.casefold() in PERSON_NAMES]
        if not (self._people_only and people) or len(model.classes) == 1:
            return found
        found = found[np.isin(found.class_id, people)]
        return merge(Detections(found.xyxy, found.score, np.full_like(found.class_id, people[0])))
