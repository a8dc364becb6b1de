"""What is judged of photos after they have been searched."""

import math

from sqlalchemy import select
from sqlalchemy.orm import Session

from harrier.app.flights.members import summary_of
from harrier.app.flights.moves import ASSESS_PHOTOS, CHECK_COMPASS, moved
from harrier.app.footage.service import announce
from harrier.app.footage.tables import Footage
from harrier.app.frames.tables import Frame
from harrier.app.pipeline.compass import Compass
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.notices import notices
from harrier.app.pipeline.photo_heading import Shot, compass_of_photos
from harrier.app.tracks.geometry import geometry_of, placing_of
from harrier.app.tracks.tables import FlownTrack
from harrier.app.work.run import JobKind, Run

SAME_COMPASS_DEG = 1.5  # each further photo changes the estimate a little, which is not worth placing a flight again


def assess_photos(run: Run) -> None:
    """Whether a photo is too far or too blurred depends on its distance from the ground, which terrain can change."""
    photos = select(Footage, Frame.facts).join(Frame, Frame.source_id == Footage.id)
    photos = photos.where(Footage.incident_id == run.job.incident_id, Footage.kind == "photo", Frame.analysed)
    changed = {}
    with run.database.read() as db:
        for photo, facts in db.execute(photos.execution_options(yield_per=100)):
            run.check()
            frame = AnalysedFrame.from_json(facts)
            notes = [*geometry_of(db, photo).notes, *notices([(frame, placing_of(db, photo.id).view(frame))])]
            if notes != photo.scan_notes:
                changed[photo.id] = notes
    with run.finishing() as (db, incident):
        for photo_id, notes in changed.items():
            if stored := db.get(Footage, photo_id):
                stored.scan_notes = notes
                announce(db, incident, stored)


def check_compass(run: Run) -> None:
    flight = select(FlownTrack).filter_by(flight_id=run.job.subject_id).order_by(FlownTrack.clock, FlownTrack.name)
    with run.database.read() as db:
        tracks = db.scalars(flight).all()
        found = compass_of_photos(tracks, lambda track: _shot(db, track.footage_id))
    known = next((Compass(*each) for track in tracks if (each := summary_of(track).compass)), None)
    if known and (found is None or math.dist(known, found) <= SAME_COMPASS_DEG):
        found = known
    stored = None if found is None or found.sound else list(found)
    with run.finishing() as (db, incident):
        changed = [track for track in db.scalars(flight) if summary_of(track).compass != stored]
        for track in changed:
            track.summary = (track.summary or {}) | {"compass": stored}
        moved(db, incident, [db.get_one(Footage, track.footage_id) for track in changed])


def _shot(db: Session, photo_id: str) -> Shot:
    facts = db.scalars(select(Frame.facts).where(Frame.source_id == photo_id, Frame.analysed).limit(1)).one()
    frame = AnalysedFrame.from_json(facts)
    return frame, placing_of(db, photo_id).view(frame)


JOBS = {ASSESS_PHOTOS: JobKind("files", assess_photos), CHECK_COMPASS: JobKind("files", check_compass)}
