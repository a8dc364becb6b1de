"""The report's map: offline tiles and relief as a picture, with everything else drawn over it."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image
from shapely.geometry import shape
from shapely.geometry.base import BaseGeometry

from harrier.app.exports.areas import SEARCHED_COLOUR, SEGMENT_COLOUR
from harrier.app.exports.entries import AIRCRAFT_COLOUR, COLOURS, Entry
from harrier.app.exports.paper import INK, MUTED, Paper
from harrier.app.geo.earth import Floats, wrap_degrees
from harrier.app.maps.mosaic import mosaic
from harrier.app.maps.tiles import TileSource, from_pixels, pixel_m, to_pixels
from harrier.app.segments.tables import Place, Segment

SIZE_MM = np.array([180.0, 125.0])
_PIXELS_PER_MM = 6
_NARROWEST_M = 200
_GROUND = "#F1F2EE"
_SHAPES = {"clue": (4, 0), "unsure": (3, 90), "aircraft": (4, 45), "place": (3, -90)}  # sides, first angle


@dataclass(frozen=True)
class Contents:
    entries: Sequence[Entry]
    segments: Sequence[Segment]
    places: Sequence[Place]
    searched: BaseGeometry
    tracks: Sequence[Sequence[Sequence[float]]]

    def extent(self) -> Floats:
        """Every point that belongs in view, longitude first."""
        points = [entry.point[::-1] for entry in self.entries if entry.point]
        points += [(place.lon, place.lat) for place in self.places if place.last_known]
        areas = shapely.get_coordinates([self.searched, *(shape(segment.geometry) for segment in self.segments)])
        return np.vstack([np.reshape(points, (-1, 2)), areas, *(np.reshape(line, (-1, 2)) for line in self.tracks)])


class ReportMap:
    def __init__(self, paper: Paper, lonlats: Floats) -> None:
        self._paper, self._lon = paper, lonlats[0, 0]
        self._corner = np.array([paper.l_margin, paper.y])
        world = self._in_world(lonlats)
        self._lat = float(lonlats[:, 1].mean())
        span = np.maximum(np.ptp(world, axis=0) * 1.2, _NARROWEST_M / pixel_m(self._lat, 0))
        self._scale = (SIZE_MM / span).min()  # millimetres for a pixel of zoom 0
        self._low = (world.min(axis=0) + world.max(axis=0)) / 2 - SIZE_MM / self._scale / 2
        self._metres_per_mm = pixel_m(self._lat, 0) / self._scale

    def draw(self, contents: Contents, sources: Sequence[TileSource]) -> list[TileSource]:
        """Returns the sources that had something to show."""
        paper = self._paper
        width, height = (SIZE_MM * _PIXELS_PER_MM).astype(int).tolist()
        picture = Image.new("RGBA", (width, height), _GROUND)
        shown = [source for source in sources if mosaic(picture, source, self._low, SIZE_MM / self._scale)]
        picture.convert("RGB").save(encoded := io.BytesIO(), "JPEG", quality=85)
        paper.image(encoded, *self._corner, *SIZE_MM)
        with paper.rect_clip(*self._corner, *SIZE_MM):
            self._searched(contents.searched)
            with paper.local_context(draw_color=f"#{AIRCRAFT_COLOUR}", line_width=0.2, stroke_opacity=0.7):
                for line in contents.tracks:
                    paper.polyline(self._on_page(np.reshape(line, (-1, 2))).tolist())
            for segment in contents.segments:
                with paper.local_context(draw_color=f"#{SEGMENT_COLOUR}", line_width=0.45):
                    for ring in self._rings(ground := shape(segment.geometry)):
                        paper.polygon(ring)
                x, y = self._on_page(shapely.get_coordinates(ground.representative_point()))[0]
                self._label(x, y, segment.name)
            self._grid()
            for place in contents.places:
                x, y = self._on_page(np.array([[place.lon, place.lat]]))[0]
                self._symbol(x, y, "last known" if place.last_known else "place", SEGMENT_COLOUR)
                self._label(x + 2.6, y + 1, "Last known" if place.last_known else place.name)
            for entry in sorted(
                contents.entries, key=lambda each: (each.status == "person", each.status != "unreviewed")
            ):
                self._sighting(entry)
            self._scale_bar()
        with paper.local_context(draw_color=INK, line_width=0.3):
            paper.rect(*self._corner, *SIZE_MM)
        self._key(self._corner[1] + SIZE_MM[1] + 4)
        return shown

    def _in_world(self, lonlats: Floats) -> Floats:
        return np.column_stack(to_pixels(lonlats[:, 1], self._lon + wrap_degrees(lonlats[:, 0] - self._lon), 0))

    def _on_page(self, lonlats: Floats) -> NDArray[np.float64]:
        return self._corner + (self._in_world(lonlats) - self._low) * self._scale

    def _rings(self, ground: BaseGeometry) -> list[list[tuple[float, float]]]:
        on_page = shapely.transform(ground, self._on_page).simplify(0.05)
        return [shapely.get_coordinates(ring)[:-1].tolist() for ring in shapely.get_rings(shapely.get_parts(on_page))]

    def _searched(self, ground: BaseGeometry) -> None:
        if ground.is_empty:
            return
        with self._paper.new_path() as path:
            style = path.style
            style.intersection_rule, style.fill_color, style.fill_opacity = "evenodd", f"#{SEARCHED_COLOUR}", 0.35
            style.stroke_color = None
            for first, *others in self._rings(ground):
                path.move_to(*first)
                for corner in others:
                    path.line_to(*corner)
                path.close()

    def _sighting(self, entry: Entry) -> None:
        if entry.point is None:
            return
        x, y = self._on_page(np.array([entry.point[::-1]]))[0]
        reviewed = entry.sighting.verdict is not None
        if reviewed and entry.position and entry.error_m:
            with self._paper.local_context(draw_color=f"#{entry.colour}", line_width=0.25):
                self._paper.circle(x, y, entry.error_m / self._metres_per_mm)
        self._symbol(x, y, "aircraft" if entry.aircraft else entry.status, entry.colour)
        if reviewed:
            self._label(x + 2.4, y + 1, f"{entry.sighting.number}{' (aircraft)' if entry.aircraft else ''}")

    def _symbol(self, x: float, y: float, kind: str, colour: str) -> None:
        """Kinds differ in shape, since the report may be printed in grey."""
        paper = self._paper
        with paper.local_context(fill_color=f"#{colour}", draw_color="#FFFFFF", line_width=0.25):
            if kind == "person":
                arm = [(-0.7, -2), (0.7, -2), (0.7, -0.7)]
                turned = (complex(*corner) * 1j**turn for turn in range(4) for corner in arm)
                paper.polygon([(x + corner.real, y + corner.imag) for corner in turned], style="DF")
            elif kind == "last known":
                paper.star(x, y, 1, 2.4, 5, style="DF")
            elif kind in _SHAPES:
                if kind == "aircraft":
                    paper.set_draw_color(f"#{colour}")
                    paper.set_fill_color("#FFFFFF")
                sides, first = _SHAPES[kind]
                angles = np.radians(first + np.arange(sides) * 360 / sides)
                paper.polygon([(x + 1.8 * math.cos(angle), y - 1.8 * math.sin(angle)) for angle in angles], style="DF")
            else:
                paper.circle(x, y, 0.9, style="DF")

    def _label(self, x: float, y: float, text: str, *, bold: bool = True) -> None:
        paper = self._paper
        text = paper.legible(text[:30])
        paper.style(7 if bold else 6, bold=bold, colour=INK if bold else MUTED)
        with paper.local_context(fill_color="#FFFFFF", fill_opacity=0.75):
            paper.rect(x - 0.3, y - 2.3, paper.get_string_width(text) + 0.6, 3, style="F")
        paper.set_xy(x - paper.c_margin, y - 2.3)
        if 0 < y < paper.page_break_trigger - 3:
            paper.cell(None, 3, text)

    def _grid(self) -> None:
        corners = np.array([self._low, self._low + SIZE_MM / self._scale])
        (north, south), (west, east) = from_pixels(corners[:, 0], corners[:, 1], 0)
        left, top = self._corner
        for low, high, sides in ((west, east, "EW"), (south, north, "NS")):
            step = _round_down((high - low) / 3)
            for value in np.arange(math.ceil(low / step), high / step) * step:
                x, y = self._on_page(np.array([[value, south] if sides == "EW" else [west, value]]))[0]
                ends = (x, top, x, top + SIZE_MM[1]) if sides == "EW" else (left, y, left + SIZE_MM[0], y)
                with self._paper.local_context(draw_color=MUTED, line_width=0.1, stroke_opacity=0.5):
                    self._paper.line(*ends)
                angle = wrap_degrees(value)
                text = f"{abs(angle):.{max(0, -math.floor(math.log10(step) + 1e-9))}f}° {sides[int(angle < 0)]}"
                self._label(*((x + 0.8, top + 3) if sides == "EW" else (left + 1, y - 1)), text, bold=False)

    def _scale_bar(self) -> None:
        metres = _round_down(self._metres_per_mm * 40)
        right, bottom = self._corner + SIZE_MM - 4
        with self._paper.local_context(fill_color=INK, draw_color="#FFFFFF", line_width=0.2):
            self._paper.rect(left := right - metres / self._metres_per_mm, bottom - 1, right - left, 1, style="DF")
        self._label(left, bottom - 2.2, f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m")
        self._label(right - 5, self._corner[1] + 9, "N ↑")

    def _key(self, y: float) -> None:
        paper, x = self._paper, self._corner[0] + 2
        marks = [(verdict or "unreviewed", COLOURS[verdict]) for verdict in ("person", "clue", "unsure", None)]
        for kind, colour in [*marks, ("aircraft", AIRCRAFT_COLOUR), ("last known", SEGMENT_COLOUR)]:
            self._symbol(x, y, kind, colour)
            text = "aircraft, not the person" if kind == "aircraft" else kind
            self._label(x + 3, y + 0.8, text, bold=False)
            x += paper.get_string_width(text) + 9
        with paper.local_context(fill_color=f"#{SEARCHED_COLOUR}", fill_opacity=0.35):
            paper.rect(x - 2, y - 1.5, 4, 3, style="F")
        self._label(x + 3, y + 0.8, "searched", bold=False)
        paper.set_xy(paper.l_margin, y + 3)


def _round_down(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(value))
    return power * max(factor for factor in (1, 2, 5) if factor == 1 or factor * power <= value)
