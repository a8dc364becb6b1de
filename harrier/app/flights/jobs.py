"""Whether a photo is too far or too blurred depends on its distance from the ground, which terrain can change."""

from sqlalchemy import select

from harrier.app.flights.moves import ASSESS_PHOTOS
from harrier.app.footage.service import announce
from harrier.app.footage.tables import Footage
from harrier.app.frames.tables import Frame
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.notices import notices
from harrier.app.tracks.geometry import placing_of
from harrier.app.work.run import JobKind, Run


def assess_photos(run: Run) -> None:
    photos = select(Footage, Frame.facts).join(Frame, Frame.source_id == Footage.id)
    photos = photos.where(Footage.incident_id == run.job.incident_id, Footage.kind == "photo", Frame.analysed)
    changed = {}
    with run.database.read() as db:
        for photo, facts in db.execute(photos.execution_options(yield_per=100)):
            run.check()
            frame = AnalysedFrame.from_json(facts)
            if (notes := notices([(frame, placing_of(db, photo.id).view(frame))])) != photo.scan_notes:
                changed[photo.id] = notes
    with run.finishing() as (db, incident):
        for photo_id, notes in changed.items():
            if stored := db.get(Footage, photo_id):
                stored.scan_notes = notes
                announce(db, incident, stored)


JOBS = {ASSESS_PHOTOS: JobKind("files", assess_photos)}
