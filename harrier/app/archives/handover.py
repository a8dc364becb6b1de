"""An incident for an agency without Harrier: a folder whose index.html needs no server, script or network."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import shapely
from shapely.geometry import shape
from sqlalchemy import select
from sqlalchemy.orm import Session

from harrier.app.archives import sketch
from harrier.app.coverage.areas import searched_ground, summary
from harrier.app.coverage.schemas import Selection
from harrier.app.exports import geojson, gpx, kml, spreadsheet
from harrier.app.exports.areas import areas_of, hectares
from harrier.app.exports.entries import UNREVIEWED, Area, Entry, entries_of, local_text, marked
from harrier.app.footage.tables import Footage
from harrier.app.frames.media import MAX_SIDE_PX, Media
from harrier.app.frames.service import source_of
from harrier.app.frames.tables import Crop
from harrier.app.geo.coordinates import DATUM, format_position
from harrier.app.incidents.tables import Incident, LogEntry
from harrier.app.pages.rendering import environment
from harrier.app.pipeline.pictures import jpeg
from harrier.app.segments.service import places_of, segments_of
from harrier.app.sightings.schemas import Decision
from harrier.app.sightings.tables import Sighting, Verdict
from harrier.app.store.columns import now
from harrier.app.store.database import Database
from harrier.errors import HarrierError

FINDS = "person", "clue"
UNREVIEWED_COLOUR = "D84A00"


@dataclass(frozen=True)
class _Groups:
    finds: list[Entry]
    still_open: list[Entry]
    ruled_out: list[Entry]

    @staticmethod
    def of(entries: Sequence[Entry]) -> "_Groups":
        groups = _Groups([], [], [])
        for entry in sorted(entries, key=lambda each: (each.status not in ("person", "unsure"), -each.sighting.rank)):
            is_open = entry.sighting.verdict in (None, "unsure") or entry.sighting.awaits_second
            (groups.finds if entry.status in FINDS else groups.still_open if is_open else groups.ruled_out).append(
                entry
            )
        return groups


def handover_of(
    store: Database, media: Media, incident: Incident, author: str
) -> Iterator[tuple[str, Iterable[bytes]]]:
    with store.read() as db:
        groups = _Groups.of(entries_of(db, incident, [*get_args(Decision), UNREVIEWED]))
        ground = [*areas_of(db, incident, "gaps"), *_unreviewed_ground(db, incident)]
        context = _context(db, incident, groups, ground)
    standing, pictures = groups.finds + groups.still_open, set()
    for entry in standing:
        for name, picture in _pictures(store, media, entry.sighting):
            pictures.add(name)
            yield name, [picture]
    for suffix, writer in {"geojson": geojson, "kml": kml, "gpx": gpx, "csv": spreadsheet}.items():
        yield f"sightings.{suffix}", [writer.sightings(incident, standing)]
    for suffix, writer in {"geojson": geojson, "kml": kml}.items():
        yield f"unreviewed-ground.{suffix}", [writer.areas(incident, ground)]
    page = environment.get_template("handover/index.html").generate(context | {"author": author, "pictures": pictures})
    yield "index.html", map(str.encode, page)


def _unreviewed_ground(db: Session, incident: Incident) -> list[Area]:
    from harrier.app.geo.searched import area_m2, gaps

    reviewed = searched_ground(db, incident.id, Selection(stage="reviewed"))
    remarks = "Searched by the detector, but a sighting here awaits a verdict."
    return [
        Area(marked(incident, f"Unreviewed {n}"), remarks, UNREVIEWED_COLOUR, part, {"area_m2": round(area_m2(part))})
        for n, part in enumerate(gaps(searched_ground(db, incident.id), reviewed), 1)
    ]


def _context(db: Session, incident: Incident, groups: _Groups, ground: list[Area]) -> dict[str, Any]:
    searched, places = searched_ground(db, incident.id), places_of(db, incident.id)
    segments = [shape(segment.geometry) for segment in segments_of(db, incident.id)]
    points = [entry.point[::-1] for entry in groups.finds + groups.still_open if entry.point]
    shapes = [searched, *segments, *(area.geometry for area in ground)]
    shapes.append(shapely.MultiPoint([*points, *((place.lon, place.lat) for place in places)]))
    originals = db.scalars(select(Footage).filter_by(incident_id=incident.id).order_by(Footage.id)).all()
    notes: dict[str, list[Verdict]] = {}
    noted = select(Verdict).join(Sighting, Sighting.id == Verdict.sighting_id).where(Verdict.note != "")
    for verdict in db.scalars(noted.where(Sighting.incident_id == incident.id).order_by(Verdict.id)):
        notes.setdefault(verdict.sighting_id, []).append(verdict)
    return {
        "incident": incident,
        "title": marked(incident, incident.name),
        "made_at": now(),
        "groups": groups,
        "notes": notes,
        "ground": ground,
        "coverage": summary(db, incident.id),
        "searched": searched,
        "segments": segments,
        "places": places,
        "map": sketch.Sketch(shapes) if shapely.get_num_coordinates(shapes).any() else None,
        "map_size": (sketch.WIDTH, sketch.HEIGHT),
        "originals": originals,
        "states": Counter(footage.state for footage in originals),
        "log": db.scalars(select(LogEntry).filter_by(incident_id=incident.id).order_by(LogEntry.id)).all(),
        "when": partial(local_text, incident),
        "position": format_position,
        "hectares": hectares,
        "datum": DATUM,
    }


def _pictures(store: Database, media: Media, sighting: Sighting) -> Iterator[tuple[str, bytes]]:
    """The best crop and, once someone has judged it worth keeping, the whole frame."""
    best = sighting.detections[0]
    with store.read() as db:
        crop, source = db.get(Crop, best["id"]), source_of(db, best["footage_id"] or best["stream_id"])
    if crop:
        yield f"pictures/{sighting.number}.jpg", crop.jpeg
    if sighting.verdict in (*FINDS, "unsure"):
        try:
            ready = media.ready_picture(source, best["time_s"])
            frame = ready.read_bytes() if ready else jpeg(media.pixels(source, best["time_s"]), MAX_SIDE_PX)
        except (HarrierError, OSError):  # the page says that it is not there
            return
        yield f"pictures/{sighting.number}-frame.jpg", frame
