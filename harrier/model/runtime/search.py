"""One model over one picture: every tile, or only where the first look points."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harrier.model.runtime.catalogue import Model
from harrier.model.runtime.contrast import with_full_contrast
from harrier.model.runtime.detections import Detections, shifted_score
from harrier.model.runtime.engine import Engine
from harrier.model.runtime.first_look import Work, choose_places
from harrier.model.runtime.merging import merge
from harrier.model.runtime.pyramid import pyramid
from harrier.model.runtime.second_look import FAINT, look_again
from harrier.model.runtime.tiling import grid
from harrier.model.runtime.windows import PER_SHEET, SHEET_LOGIT_SHIFT, pack_sheet, unpack_sheet

OVERLAP_PX = 56


def search(
    engine: Engine,
    model: Model,
    picture: NDArray[np.uint8],
    min_score: float,
    exhaustive: bool = False,
    person_px: float | None = None,
) -> Detections:
    floor = shifted_score(np.float32(min_score), -model.logit_shift)  # scores are the network's own until the end

    def detect(graph: Path, tiles: list[NDArray[np.uint8]], least: float = 0.02) -> Iterator[Detections]:
        for xyxy, logit, class_id in engine.run(graph, tiles):
            score = 1 / (1 + np.exp(-logit.clip(-50)))
            yield Detections(xyxy, score, class_id)[score >= least]

    if model.sensor == "visible":
        picture = with_full_contrast(picture)
    levels = pyramid(picture, person_px)
    tiles = [(level, tile) for level in levels for tile in grid(level.size_wh, model.tile_px, OVERLAP_PX)]
    windows: Work = []
    heat_floor = None if exhaustive else model.first_look_floor
    if heat_floor is not None:
        tiles, windows = choose_places(engine, model, levels, tiles, heat_floor)

    # Dealt like cards, so that every sheet has likely and unlikely places.
    count = math.ceil(len(windows) / PER_SHEET)
    sheets = [windows[first::count] for first in range(count)]
    answers = detect(model.graph, _cut(tiles) + [pack_sheet(_cut(sheet)) for sheet in sheets], min(floor, FAINT))
    results = list(zip(tiles, answers, strict=False))
    for sheet, answer in zip(sheets, answers, strict=True):
        results += zip(sheet, unpack_sheet(answer.shifted(SHEET_LOGIT_SHIFT)), strict=False)

    alone = heat_floor is not None
    kept = [level.keep_own(tile.keep_own(found, alone)) for (level, tile), found in results if len(found)]
    found = _tidy(Detections.join(kept), picture)
    if model.second_look:
        found = _tidy(look_again(model, picture, found, detect), picture)
    return found[found.score >= floor].shifted(model.logit_shift)


def _tidy(found: Detections, picture: NDArray[np.uint8]) -> Detections:
    found = Detections(found.xyxy.clip(0, np.array(picture.shape[1::-1] * 2, np.float32)), found.score, found.class_id)
    return merge(found[found.xywh[:, 2:].min(1) >= 1])


def _cut(work: Work) -> list[NDArray[np.uint8]]:
    return [tile.cut(level.picture) for level, tile in work]
