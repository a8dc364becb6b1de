"""A cheap pass over all of a frame that chooses the windows for the detector."""

import heapq
import itertools
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from harrier.model.runtime.catalogue import Model
from harrier.model.runtime.engine import Engine
from harrier.model.runtime.pyramid import Level
from harrier.model.runtime.tiling import Tile, round_up
from harrier.model.runtime.windows import EDGE_PX, HEAT_STRIDE, PER_SHEET, windows_at_peaks

HEAT_BLOCK_WH = (640, 544)
HEAT_MARGIN_PX = 32  # the context that the first look needs round each block
SPARE_HEAT = 1.5  # places this far below the floor fill up the last sheet, which costs nothing
GROUP_HEAT, GROUP_PEAKS = 0.5, 2
CROWDED_PEAKS = 16
GROUP_MARGIN_PX = 40

Work = list[tuple[Level, Tile]]


def choose_places(engine: Engine, model: Model, levels: list[Level], tiles: Work, floor: float) -> tuple[Work, Work]:
    """Which of `tiles` to search whole, and windows for the rest of the frame, hottest first."""
    whole: Work = []
    by_level = []
    for level, heat in zip(levels, heat_maps(engine, model, levels), strict=True):
        wanted = heat[0 if level.finest else 1]
        peaks = np.where(wanted == cv2.dilate(wanted, np.ones((3, 3), np.uint8)), wanted, -np.inf)
        for tile in (tile for its_level, tile in tiles if its_level is level):
            left, top, right, bottom = _in_cells(tile.owned_xyxy)
            inside = peaks[top:bottom, left:right]
            # People in a group are found better in their surroundings, and many windows cost more than the tile.
            if (inside > floor + GROUP_HEAT).sum() >= GROUP_PEAKS or (inside > floor).sum() >= CROWDED_PEAKS:
                cells_xy = np.argwhere(inside > floor)[:, ::-1] + (left, top)
                whole.append((level, part := tile.around((cells_xy + 0.5) * HEAT_STRIDE, GROUP_MARGIN_PX, EDGE_PX)))
                left, top, right, bottom = _in_cells(part.owned_xyxy)
                peaks[top:bottom, left:right] = -np.inf
        windows = windows_at_peaks(peaks, heat[1] > 0, floor - SPARE_HEAT, level.size_wh)
        by_level.append(zip(windows, itertools.repeat(level)))

    chosen: Work = []
    for (peak, window), level in heapq.merge(*by_level, key=lambda each: -each[0][0]):
        if peak <= floor and chosen and len(chosen) % PER_SHEET == 0:
            break
        chosen.append((level, window))
    return whole, chosen


def _in_cells(xyxy: tuple[float, ...]) -> list[int]:
    return [math.ceil(edge / HEAT_STRIDE) for edge in xyxy]


def heat_maps(engine: Engine, model: Model, levels: list[Level]) -> list[NDArray[np.float32]]:
    """[any or large, row, column] for each level, worked out in blocks so that memory does not grow with the frame."""
    work = [(index, block) for index, level in enumerate(levels) for block in _heat_blocks(level.size_wh)]
    outputs = engine.run(model.first_look_graph, [block.cut(levels[index].picture) for index, block in work])
    maps = [np.empty((2, *(-(-side // HEAT_STRIDE) for side in level.size_wh[::-1])), np.float32) for level in levels]
    for (index, block), (heat,) in zip(work, outputs, strict=True):
        left, top, right, bottom = _in_cells(block.owned_xyxy)
        x, y = (edge // HEAT_STRIDE for edge in block.corner_xy)
        maps[index][:, top:bottom, left:right] = heat[:, top - y : bottom - y, left - x : right - x]
    return maps


def _heat_blocks(size_wh: tuple[int, int]) -> list[Tile]:
    def spans(length: int, block: int) -> list[tuple[int, int, int, int]]:
        step = round_up(length / max(1, round(length / block)))
        owned = [(start, min(length, start + step)) for start in range(0, length, step)]
        seen = [(max(0, start - HEAT_MARGIN_PX), min(length, end + HEAT_MARGIN_PX)) for start, end in owned]
        return [(first, round_up(last - first), *own) for (first, last), own in zip(seen, owned, strict=True)]

    columns, rows = map(spans, size_wh, HEAT_BLOCK_WH)
    return [
        Tile((x, y), (width, height), (left, top, right, bottom))
        for y, height, top, bottom in rows
        for x, width, left, right in columns
    ]
