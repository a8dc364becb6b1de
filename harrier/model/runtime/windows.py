"""From the first look's heat map to the small windows that the detector examines, sixteen to a sheet.

A window examined alone makes the detector flag the oddest thing in it, since FDFE, MSFR and C2PSA weigh each place
against the whole tile. On a sheet, windows score nearly as they would in a large tile.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from harrier.model.runtime.detections import Detections
from harrier.model.runtime.tiling import PAD_GREY, Tile

WINDOW_PX = 80
SHEET_SIDE = 4
PER_SHEET = SHEET_SIDE**2
SHEET_LOGIT_SHIFT = -0.25  # training sheets hold more people than tiles do, so the detector expects more
HEAT_STRIDE = 8
EDGE_PX = 14  # with its centre this near a window's edge, a box counts only if it is whole
LARGE_EDGE_PX = 28  # a large peak nearer the edge than this needs a window of its own


def windows_at_peaks(
    heat: NDArray[np.float32], large: NDArray[np.bool_], floor: float, size_wh: tuple[int, int]
) -> Iterator[tuple[float, Tile]]:
    """Windows that between them cover every cell above `floor`, hottest first, each with its heat."""
    rows, columns = np.nonzero(heat > floor)
    order = np.argsort(-heat[rows, columns], kind="stable")
    last_x, last_y = (max(0, side - WINDOW_PX) for side in size_wh)
    covered = np.zeros((2, *heat.shape), bool)  # for small peaks and for large

    def inner(x: int, y: int, margin: int) -> tuple[int, int, int, int]:
        # At the picture's own edge nothing is cut off, so no margin is kept there.
        right, bottom = x + WINDOW_PX - margin * (x < last_x), y + WINDOW_PX - margin * (y < last_y)
        return x + margin * (x > 0), y + margin * (y > 0), right, bottom

    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if covered[int(large[row, column]), row, column]:
            continue
        x = min(last_x, max(0, column * HEAT_STRIDE + (HEAT_STRIDE - WINDOW_PX) // 2))
        y = min(last_y, max(0, row * HEAT_STRIDE + (HEAT_STRIDE - WINDOW_PX) // 2))
        for cells, margin in zip(covered, (EDGE_PX, LARGE_EDGE_PX), strict=True):
            left, top, right, bottom = (math.ceil(edge / HEAT_STRIDE - 0.5) for edge in inner(x, y, margin))
            cells[top:bottom, left:right] = True
        yield float(heat[row, column]), Tile((x, y), (WINDOW_PX, WINDOW_PX), inner(x, y, EDGE_PX))


def _cell(place: int) -> Tile:
    y, x = (index * WINDOW_PX for index in divmod(place, SHEET_SIDE))
    return Tile((x, y), (WINDOW_PX, WINDOW_PX), (x, y, x + WINDOW_PX, y + WINDOW_PX))


def pack_sheet(windows: Sequence[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    sheet = np.full((SHEET_SIDE * WINDOW_PX, SHEET_SIDE * WINDOW_PX, 3), PAD_GREY, np.uint8)
    for place, window in enumerate(windows):
        _cell(place).cut(sheet)[:] = window
    return sheet


def unpack_sheet(found: Detections) -> Iterator[Detections]:
    """Each window's detections, in its own pixels."""
    column, row = (found.centres // WINDOW_PX).T
    for place in range(PER_SHEET):
        x, y = _cell(place).corner_xy
        own = found[row * SHEET_SIDE + column == place].moved(offset_xy=(-x, -y))
        yield Detections(own.xyxy.clip(0, WINDOW_PX), own.score, own.class_id)
