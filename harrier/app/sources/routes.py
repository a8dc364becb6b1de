"""Looking through a source by hand. A source is a photo, a video or a stream, named by its own id."""

from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from harrier.app.accounts.access import Reviewer, Viewer
from harrier.app.footage.tables import Footage
from harrier.app.frames.media import Decoding, Source
from harrier.app.frames.pictures import Pictures
from harrier.app.frames.service import source_of
from harrier.app.frames.tables import Frame
from harrier.app.incidents.service import lock_incident
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.pictures import jpeg
from harrier.app.pipeline.placing import Placing
from harrier.app.refusals import Invalid, NotFound
from harrier.app.sightings.schemas import SightingOut
from harrier.app.sightings.tables import Grouping
from harrier.app.sources.marks import add_mark, marked_frame
from harrier.app.sources.schemas import Appearance, NewMark, Pixel, ScaleOut, Seconds
from harrier.app.sources.timeline import appearances_in
from harrier.app.store.database import Database
from harrier.app.store.paging import Page
from harrier.app.streams.tables import Stream
from harrier.app.tracks.geometry import placing_of
from harrier.app.web.dependencies import Config, Store
from harrier.app.web.files import UNCHANGING

router = APIRouter(prefix="/api/sources/{source_id}", tags=["pictures"])


def _source_in_path(_: Viewer, source_id: str, store: Store) -> Source:
    with store.read() as db:
        source = (db.get(Footage, source_id) or db.get(Stream, source_id)) if source_id.isalnum() else None
    if source is None or (isinstance(source, Footage) and source.kind not in ("photo", "video")):
        raise NotFound("There is no such photo, video or stream.")
    return source


KnownSource = Annotated[Source, Depends(_source_in_path)]
Moment = Annotated[Seconds | None, Query(description="Leave it out for a photo.")]


@router.get("/picture", response_class=Response)
async def source_picture(source: KnownSource, media: Decoding, time_s: Moment = None) -> Response:
    return await media.picture(source, _moment(source, time_s))


@router.get("/clip", response_class=Response)
async def source_clip(source: KnownSource, media: Decoding, time_s: Annotated[Seconds, Query()]) -> Response:
    """From two seconds before to two seconds after, as H.264."""
    return Response(await media.in_turn(media.clip, source, time_s), headers=UNCHANGING, media_type="video/mp4")


@router.get("/scale")
def source_scale(
    source: KnownSource, store: Store, x: Annotated[Pixel, Query()], y: Annotated[Pixel, Query()], time_s: Moment = None
) -> ScaleOut:
    with store.read() as db:
        frame = _nearest_frame(db, source, time_s)
        revision = db.scalar(select(Grouping.revision).filter_by(incident_id=source.incident_id))
    view = frame and _placing(store, source.id, revision).view(frame)
    return ScaleOut(person_px=view.person_px((x, y)) if view else None)


@router.get("/timeline")
def source_timeline(source: KnownSource, store: Store) -> Page[Appearance]:
    with store.read() as db:
        return Page(items=appearances_in(db, source.id), next=None)


@router.post("/marks", status_code=201, tags=["sightings"])
async def mark(
    actor: Reviewer, source: KnownSource, body: NewMark, store: Store, settings: Config, media: Decoding
) -> SightingOut:
    """Makes a sighting of something that the detector missed. It has no verdict yet, so it alerts everyone."""
    time_s = _moment(source, body.time_s)
    pixels, orientation = await media.in_turn(lambda: (media.pixels(source, time_s), media.orientation(source)))

    def save() -> SightingOut:
        with store.read() as db:
            near, placing = _nearest_frame(db, source, time_s), placing_of(db, source.id)
        seen = marked_frame(pixels, time_s, body.box, near, orientation)
        if isinstance(source, Stream):
            pictures = Pictures(settings, source.incident_id)
            if not pictures.find(source.id, time_s):
                pictures.cache(source.id, time_s, jpeg(pixels))
            pictures.keep(source.id, time_s)
        with store.write() as db:
            incident = lock_incident(db, source.incident_id)
            return SightingOut.model_validate(add_mark(db, incident, source_of(db, source.id), actor, seen, placing))

    return await run_in_threadpool(save)


def _moment(source: Source, time_s: float | None) -> float | None:
    if isinstance(source, Footage) and source.kind == "photo":
        return None
    if time_s is None:
        raise Invalid(f"Give time_s, the moment in {source.name}.")
    return time_s


@lru_cache(maxsize=8)
def _placing(store: Database, source_id: str, _revision: int | None) -> Placing:
    """A long video's takes a while to make, and a reviewer asks for a scale with each sighting."""
    with store.read() as db:
        return placing_of(db, source_id)


def _nearest_frame(db: Session, source: Source, time_s: float | None) -> AnalysedFrame | None:
    frames = select(Frame.facts).where(Frame.source_id == source.id, Frame.analysed)
    facts = db.scalar(frames.order_by(func.abs(Frame.time_s - (time_s or 0))).limit(1))
    return AnalysedFrame.from_json(facts) if facts else None
