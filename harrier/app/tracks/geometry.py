"""Everything that turns a source's pixels into positions. After changing any of it, call `flights.moves.moved`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from harrier.app.footage.tables import Footage
from harrier.app.frames.service import facts_of
from harrier.app.geo.corrections import Corrections, Level
from harrier.app.geo.earth import LatLon
from harrier.app.geo.mosaic import Atlas
from harrier.app.incidents.service import search_of
from harrier.app.incidents.tables import Incident
from harrier.app.pipeline.analysis import Search
from harrier.app.pipeline.compass import Compass
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.placing import Placing, PoseAt, person_size
from harrier.app.streams.poses import StreamTrack
from harrier.app.streams.tables import Stream
from harrier.app.telemetry import Track
from harrier.app.terrain.service import terrains_of
from harrier.app.tracks.packing import unpack
from harrier.app.tracks.tables import FlownTrack


@dataclass(frozen=True)
class Geometry:
    pose_at: PoseAt
    corrections: Corrections
    terrain: Atlas | None
    notes: Sequence[str] = ()  # on a photo's compass

    def placing(self, frames: Iterable[AnalysedFrame] = ()) -> Placing:
        return Placing(self.pose_at, frames, self.terrain, self.corrections)

    def search(self, incident: Incident) -> Search:
        return replace(search_of(incident), person_px=person_size(self.pose_at, self.terrain, self.corrections))


def geometry_for(db: Session, incident_id: str, pose_at: PoseAt, corrections: dict[str, Any]) -> Geometry:
    """`corrections` are as stored: fields of Corrections, in JSON's types."""
    given = {field.name: corrections[field.name] for field in fields(Corrections) if field.name in corrections}
    if given.get("takeoff"):
        given["takeoff"] = tuple(given["takeoff"])
    if given.get("level"):
        given["level"] = Level(**given["level"])
    terrains = terrains_of(db, incident_id)
    return Geometry(pose_at, Corrections(**given), Atlas(terrains) if terrains else None)


def geometry_of(db: Session, footage: Footage, packed_track: bytes | None = None) -> Geometry:
    """Give `packed_track` if it has not been stored yet."""
    stored = db.get(FlownTrack, footage.id)
    packed_track = packed_track or (stored.poses if stored else None)
    track = unpack(packed_track) if packed_track else Track()
    corrections = {"takeoff": stored and recorded_takeoff(db, stored)} | footage.corrections
    geometry = geometry_for(db, footage.incident_id, track.pose_at if track.poses else lambda time_s: None, corrections)
    if stored and stored.summary and (compass := stored.summary.get("compass")):
        heeded, notes = Compass(*compass).heeded(geometry.corrections)
        return replace(geometry, corrections=heeded, notes=notes)
    return geometry


def recorded_takeoff(db: Session, track: FlownTrack) -> LatLon | None:
    """Only a recording's first file can tell: a later one may start over a valley, level with the pilot."""
    summary = track.summary
    if track.flight_id and summary and summary["duration_s"]:
        parts = select(FlownTrack.summary).filter_by(flight_id=track.flight_id)
        summary = db.scalar(parts.order_by(FlownTrack.clock).limit(1))
    return summary["takeoff"] if summary else None


def geometry_of_stream(db: Session, stream: Stream) -> Geometry:
    return geometry_for(db, stream.incident_id, StreamTrack(db, stream).pose_at, stream.corrections)


def placing_of(db: Session, source_id: str) -> Placing:
    if stream := db.get(Stream, source_id):
        through = stream.motion_through_frame_id
        return geometry_of_stream(db, stream).placing(facts_of(db, source_id, through) if through else ())
    footage = db.get(Footage, source_id)
    if footage is None or footage.unplaceable:
        return Placing(lambda time_s: None)
    through = footage.motion_through_frame_id
    return geometry_of(db, footage).placing(facts_of(db, source_id, through) if through else ())
