"""After a change of geometry, what is stored is placed again. Nothing is detected again."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from harrier.app.coverage.service import redraw
from harrier.app.footage import service
from harrier.app.footage.tables import Footage
from harrier.app.incidents.tables import Incident
from harrier.app.pipeline.photo_heading import MIN_PAIRS
from harrier.app.sightings.service import request_grouping
from harrier.app.streams.tables import Stream
from harrier.app.tracks.tables import FlownTrack
from harrier.app.work import leases

ASSESS_PHOTOS = "flights.assess_photos"
CHECK_COMPASS = "flights.check_compass"


def moved(db: Session, incident: Incident, sources: Iterable[Footage | Stream]) -> None:
    """A finished video runs again until its sightings have moved, since its notices may change too."""
    analysed = [source for source in dict.fromkeys(sources) if source.frames_analysed]
    if not analysed:
        return
    request = request_grouping(db, incident, anew=True)
    redraw(db, incident, [source.id for source in analysed])
    if any(isinstance(source, Footage) and source.kind == "photo" for source in analysed):
        leases.request(db, ASSESS_PHOTOS, incident.id, incident.id)
    for footage in (source for source in analysed if isinstance(source, Footage)):
        footage.unplaceable = False
        if footage.kind == "video":
            footage.awaited_grouping = request
            service.assess_when_scanned(db, footage)
            if footage.state == "done":
                footage.state, footage.finished_at = "running", None
                service.announce(db, incident, footage)


def request_compass_check(db: Session, photo: Footage) -> None:
    """It waits for the photos that are queued, so that a card's flight is checked once."""
    flight_id = db.get_one(FlownTrack, photo.id).flight_id
    enough = select(FlownTrack.footage_id).filter_by(flight_id=flight_id).offset(MIN_PAIRS).limit(1)
    if flight_id and db.scalar(enough):
        leases.request(db, CHECK_COMPASS, photo.incident_id, flight_id, leases.Priority.PREPARE + 1)


def move_everything(db: Session, incident: Incident) -> None:
    footage = db.scalars(select(Footage).where(Footage.incident_id == incident.id, Footage.frames_analysed > 0)).all()
    moved(db, incident, [*footage, *db.scalars(select(Stream).filter_by(incident_id=incident.id))])
