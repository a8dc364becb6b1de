"""Segments, their unsearched gaps and the searched ground, as polygons for other maps and for flight planners."""

import math
from typing import Literal

import shapely
from shapely.geometry import shape
from shapely.geometry.base import BaseGeometry
from sqlalchemy.orm import Session

from harrier.app.coverage.areas import searched_ground
from harrier.app.coverage.schemas import Selection
from harrier.app.exports.entries import Area, marked
from harrier.app.geo.coverage import cell_size_m
from harrier.app.geo.earth import metres_per_degree
from harrier.app.incidents.tables import Incident
from harrier.app.refusals import NotFound
from harrier.app.segments.progress import progress_of
from harrier.app.segments.service import segments_of

Subject = Literal["gaps", "segments", "searched"]

SEGMENT_COLOUR, GAP_COLOUR, SEARCHED_COLOUR = "11181C", "B0151D", "1F8FA8"
SHARE_CAVEAT = "The share searched is a share of area, not a probability of detection."


def hectares(area_m2: float) -> str:
    return f"{area_m2 / 1e4:,.2f} ha" if area_m2 >= 1000 else f"{area_m2:.0f} m²"


def percent(share: float) -> str:
    """Rounded down, so that 100% means all of it."""
    return f"{math.floor(share * 100 + 1e-6)}%"


def areas_of(db: Session, incident: Incident, subject: Subject, segment_id: str | None = None) -> list[Area]:
    from harrier.app.geo.searched import area_m2, gaps

    def area(title: str, remark: str, colour: str, polygon: BaseGeometry, **fields: object) -> Area:
        remarks = f"{marked(incident, incident.name)}\n{remark}\nArea: {hectares(size := area_m2(polygon))}"
        return Area(
            marked(incident, title),
            remarks,
            colour,
            polygon,
            fields | {"area_m2": round(size), "drill": incident.drill},
        )

    searched = searched_ground(db, incident.id)
    if subject == "searched":
        remark = "Analysed frames showed this ground sharply enough to find a person. That does not make it clear."
        return [area(f"Searched {n}", remark, SEARCHED_COLOUR, part) for n, part in enumerate(searched.geoms, 1)]

    segments = [segment for segment in segments_of(db, incident.id) if segment_id in (None, segment.id)]
    if segment_id and not segments:
        raise NotFound("The incident has no such segment.")
    if subject == "segments":
        return [
            area(each.name, f"Searched: {percent(share)}. {SHARE_CAVEAT}", SEGMENT_COLOUR, part, share_searched=share)
            for each in segments
            for share in [progress_of(each, searched).share_searched]
            for part in shapely.get_parts(shape(each.geometry))
        ]

    wanted = [(segment.name, shape(segment.geometry)) for segment in segments]
    if not wanted:
        imaged = searched_ground(db, incident.id, Selection(stage="imaged"))
        wanted = [("Ground flown", shapely.union_all([shapely.Polygon(part.exterior) for part in imaged.geoms]))]
    return [
        area(f"{name} gap {number}", f"Not yet searched, in {name}.", GAP_COLOUR, smoothed(gap), segment=name)
        for name, ground in wanted
        # Only what is near, or each segment would cost as much as the whole search.
        for number, gap in enumerate(gaps(ground, searched.intersection(ground.envelope)), 1)
    ]


def smoothed(gap: shapely.Polygon) -> BaseGeometry:
    """Flight planners refuse the thousands of corners of a grid's stairs. The result holds all of the true gap."""
    if shapely.get_num_coordinates(gap) <= 50:
        return gap
    cell = cell_size_m(gap.centroid.y) / metres_per_degree(gap.centroid.y)[0]
    smooth = gap.buffer(cell * 1.5, join_style="mitre", mitre_limit=1.5).simplify(cell)
    return smooth if isinstance(smooth, shapely.Polygon) and smooth.contains(gap) else gap
