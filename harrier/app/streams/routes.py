from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI
from sqlalchemy import select

from harrier.app.accounts.access import Coordinator
from harrier.app.events.service import emit
from harrier.app.frames.tables import Frame
from harrier.app.incidents.service import KnownIncident, lock_incident, lock_with_incident, record
from harrier.app.refusals import Conflict
from harrier.app.store.paging import Page, Paging, page_of
from harrier.app.streams import position_routes, push_routes, service, watching_routes
from harrier.app.streams.oversight import overseeing
from harrier.app.streams.recording import recording_of
from harrier.app.streams.schemas import NewStream, StreamChange, StreamOut
from harrier.app.streams.service import KnownStream
from harrier.app.streams.tables import Stream
from harrier.app.web.dependencies import Config, Store
from harrier.app.work import leases


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    with overseeing(app.state.settings, app.state.database):
        yield


router = APIRouter(prefix="/api", tags=["streams"], lifespan=lifespan)
for part in (position_routes, push_routes, watching_routes):
    router.include_router(part.router)


@router.post("/incidents/{incident_id}/streams", status_code=201)
def add_stream(actor: Coordinator, known: KnownIncident, body: NewStream, store: Store) -> StreamOut:
    with store.write() as db:
        incident, stream = lock_incident(db, known.id), Stream(incident_id=known.id)
        service.apply_change(stream, body)
        if body.push:
            service.give_new_key(stream)
        db.add(stream)
        db.flush()
        record(db, incident, actor, "stream.added", f"Added the stream {stream.name}", stream_id=stream.id)
        emit(db, incident, "stream.created", StreamOut.model_validate(stream))
        service.start(db, incident, stream)
    return StreamOut.model_validate(stream)


@router.get("/incidents/{incident_id}/streams")
def list_streams(incident: KnownIncident, paging: Paging, store: Store) -> Page[StreamOut]:
    streams = select(Stream).where(Stream.incident_id == incident.id)
    with store.read() as db:
        return page_of(db, streams, [Stream.id], paging, StreamOut.model_validate)


@router.get("/streams/{stream_id}")
def get_stream(stream: KnownStream) -> StreamOut:
    return StreamOut.model_validate(stream)


@router.patch("/streams/{stream_id}")
def change_stream(actor: Coordinator, stream_id: str, body: StreamChange, store: Store) -> StreamOut:
    with store.write() as db:
        incident, stream = lock_with_incident(db, Stream, stream_id)
        if service.apply_change(stream, body):
            service.place_again(db, incident, stream)
        changes = body.model_dump(exclude_unset=True, exclude={"url"})
        record(
            db, incident, actor, "stream.changed", f"Changed the stream {stream.name}", stream_id=stream.id, **changes
        )
        service.announce(db, incident, stream)
    return StreamOut.model_validate(stream)


@router.delete("/streams/{stream_id}", status_code=204)
def remove_stream(actor: Coordinator, stream_id: str, store: Store, settings: Config) -> None:
    """Only one that never had video, such as a mistyped address: anything else is evidence."""
    with store.write() as db:
        incident, stream = lock_with_incident(db, Stream, stream_id)
        has_frames = db.scalar(select(Frame.id).filter_by(source_id=stream.id).limit(1))
        if has_frames or stream.state == "live" or recording_of(settings, incident.id, stream.id).pieces():
            raise Conflict(f"{stream.name} has had video, so it can be stopped but not removed.")
        leases.cancel(db, stream.id, service.OWN_JOBS, f"Removed by {actor.name}.")
        record(db, incident, actor, "stream.removed", f"Removed the stream {stream.name}", stream_id=stream.id)
        emit(db, incident, "stream.deleted", StreamOut.model_validate(stream))
        db.delete(stream)


@router.post("/streams/{stream_id}/stop")
def stop_stream(actor: Coordinator, stream_id: str, store: Store) -> StreamOut:
    with store.write() as db:
        incident, stream = lock_with_incident(db, Stream, stream_id)
        service.stop_by(db, incident, stream, actor, f"Stopped by {actor.name}.")
    return StreamOut.model_validate(stream)


@router.post("/streams/{stream_id}/start")
def start_stream(actor: Coordinator, stream_id: str, store: Store) -> StreamOut:
    with store.write() as db:
        incident, stream = lock_with_incident(db, Stream, stream_id)
        if stream.state == "stopped":
            service.start(db, incident, stream)
            record(db, incident, actor, "stream.started", f"Started the stream {stream.name}", stream_id=stream.id)
    return StreamOut.model_validate(stream)
