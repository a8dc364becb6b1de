from fastapi import APIRouter
from sqlalchemy import select

from harrier.app.accounts.access import Coordinator, Viewer
from harrier.app.flights import service
from harrier.app.flights.landmarks import changes_from_landmark
from harrier.app.flights.schemas import FlightChange, FlightOut, FrameChoice, Landmark
from harrier.app.footage.tables import Footage
from harrier.app.frames.tables import Frame
from harrier.app.incidents.service import lock_with_incident
from harrier.app.store.database import find
from harrier.app.store.paging import Page, Paging, page_of
from harrier.app.web.dependencies import Store

router = APIRouter(prefix="/api/footage/{footage_id}/flight", tags=["flights"])


@router.get("")
def get_flight(_: Viewer, footage_id: str, store: Store) -> FlightOut:
    with store.read() as db:
        return service.describe(db, find(db, Footage, footage_id))


@router.get("/frames")
def list_frames(_: Viewer, footage_id: str, paging: Paging, store: Store) -> Page[FrameChoice]:
    with store.read() as db:
        frames = select(Frame).where(Frame.source_id == find(db, Footage, footage_id).id, Frame.analysed)
        return page_of(db, frames, [Frame.id], paging, lambda frame: FrameChoice(id=frame.id, **frame.facts))


@router.patch("")
def correct_flight(actor: Coordinator, footage_id: str, body: FlightChange, store: Store) -> FlightOut:
    """The flight's sightings and coverage then move. Nothing is detected again, and verdicts stay."""
    with store.write() as db:
        incident, footage = lock_with_incident(db, Footage, footage_id)
        service.correct(db, incident, footage, actor, service.changes_in(db, footage, body))
        return service.describe(db, footage)


@router.post("/landmark")
def heading_from_landmark(actor: Coordinator, footage_id: str, body: Landmark, store: Store) -> FlightOut:
    """Sets the heading, the take-off's height or the clock so that a pixel falls on a place on the map."""
    with store.read() as db:
        changes = changes_from_landmark(db, find(db, Footage, footage_id), body)
    with store.write() as db:
        incident, footage = lock_with_incident(db, Footage, footage_id)
        service.correct(db, incident, footage, actor, changes)
        return service.describe(db, footage)
