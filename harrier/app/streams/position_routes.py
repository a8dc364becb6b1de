from typing import Annotated

from fastapi import APIRouter, Body, Request
from sqlalchemy import select

from harrier.app.accounts.access import Coordinator, Reviewer
from harrier.app.footage.tables import Footage
from harrier.app.frames.tables import Frame
from harrier.app.geo.pose import Pose
from harrier.app.incidents.service import lock_with_incident, record
from harrier.app.refusals import Invalid, NotFound
from harrier.app.store.columns import now
from harrier.app.store.database import find
from harrier.app.streams import service
from harrier.app.streams.logs import attach_log, detach_log, track_of
from harrier.app.streams.poses import STALE_S, flown_lines, store_poses
from harrier.app.streams.schemas import NewLog, NewPose, StreamOut, TrackLines
from harrier.app.streams.service import KnownStream
from harrier.app.streams.tables import Stream
from harrier.app.web.dependencies import Config, Store

router = APIRouter(prefix="/streams/{stream_id}")


@router.post("/telemetry", status_code=204)
def report_poses(_: Reviewer, stream_id: str, body: Annotated[NewPose | list[NewPose], Body()], store: Store) -> None:
    """One pose, or a list in which each has its `utc`."""
    arrived, given = now(), body if isinstance(body, list) else [body]
    if len(given) > 1 and not all(each.utc for each in given):
        raise Invalid("In a list of poses, each needs its utc.")
    if (ahead_s := max((((each.utc or arrived) - arrived).total_seconds() for each in given), default=0)) > STALE_S:
        raise Invalid(
            f"A pose is {ahead_s:.0f} s ahead of the console's clock. Set the clocks alike, or leave utc out."
        )
    with store.write() as db:
        stream = lock_with_incident(db, Stream, stream_id)[1]
        times = [stream.time_s_at(each.utc or arrived) for each in given]
        store_poses(db, stream, map(_pose, given, times))
        # Late reports bear on frames that were placed without them.
        if late := [
            time_s + stream.telemetry_delay_s for time_s in times if stream.time_s_at(arrived) - time_s > STALE_S
        ]:
            frames = Frame.source_id == stream.id, Frame.time_s.between(min(late) - STALE_S, max(late) + STALE_S)
            if db.scalar(select(Frame.id).where(*frames).limit(1)):
                service.place_again_soon(db, stream)


@router.get("/track")
def get_track(stream: KnownStream, store: Store) -> TrackLines:
    with store.read() as db:
        return TrackLines.model_validate({"lines": flown_lines(db, stream)})


@router.post("/logs")
def add_log(
    actor: Coordinator, known: KnownStream, body: NewLog, request: Request, store: Store, settings: Config
) -> StreamOut:
    """Places the stream from uploaded subtitles, a flight log, or the telemetry of a video from the card."""
    with store.read() as db:
        footage = find(db, Footage, body.footage_id)
    if footage.incident_id != known.incident_id:
        raise NotFound("There is no such footage in this incident.")
    track = track_of(store, settings, request.app.state.decoders, footage)
    with store.write() as db:
        incident, stream = lock_with_incident(db, Stream, known.id)
        attach_log(db, incident, stream, footage, track, body.shift_s)
        service.place_again(db, incident, stream)
        text = f"Located the stream {stream.name} from {footage.name}"
        record(db, incident, actor, "stream.located", text, stream_id=stream.id, **body.model_dump())
        service.announce(db, incident, stream)
    return StreamOut.model_validate(stream)


@router.delete("/logs/{footage_id}")
def remove_log(actor: Coordinator, stream_id: str, footage_id: str, store: Store) -> StreamOut:
    with store.write() as db:
        incident, stream = lock_with_incident(db, Stream, stream_id)
        log = next((log for log in stream.logs if log["footage_id"] == footage_id), None)
        if log is None:
            raise NotFound("The stream does not use that file.")
        detach_log(db, stream, footage_id)
        service.place_again(db, incident, stream)
        text = f"Stopped locating the stream {stream.name} from {log['name']}"
        record(db, incident, actor, "stream.unlocated", text, stream_id=stream.id, footage_id=footage_id)
        service.announce(db, incident, stream)
    return StreamOut.model_validate(stream)


def _pose(given: NewPose, time_s: float) -> Pose:
    bearings = {name: angle % 360 for name in ("yaw", "heading") if (angle := getattr(given, name)) is not None}
    return Pose(time_s, **given.model_dump(exclude={"utc"}) | bearings)
