"""Places a stream after landing, from the card's subtitles or a flight log, by the time of day."""

import math
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from harrier.app.footage.service import file_of
from harrier.app.footage.tables import Footage
from harrier.app.frames.tables import Frame
from harrier.app.incidents.tables import Incident
from harrier.app.pipeline.decode.decoders import Decoders
from harrier.app.refusals import Invalid
from harrier.app.settings import Settings
from harrier.app.store.database import Database
from harrier.app.streams.poses import store_poses, thinned
from harrier.app.streams.schemas import LogOut
from harrier.app.streams.tables import Stream, StreamPose
from harrier.app.telemetry import Track
from harrier.app.telemetry.interpolate import SEARCH_SPEED_M_S
from harrier.app.telemetry.values import ORDINARY_FIX_ERROR_M
from harrier.app.tracks import reading
from harrier.app.tracks.packing import unpack
from harrier.app.tracks.tables import FlownTrack

CLOCK_DOUBT_S = 2.0  # between the aircraft's clock and the console's, with the link's own delay


def track_of(store: Database, settings: Settings, decoders: Decoders, footage: Footage) -> Track:
    if footage.kind == "telemetry":
        return unpack(decoders.call(reading.of_sidecar, file_of(settings, footage)).packed)
    with store.read() as db:
        packed = db.scalar(select(FlownTrack.poses).filter_by(footage_id=footage.id))
    if footage.kind != "video" or packed is None:
        raise Invalid(f"{footage.name} is not subtitles, a flight log, or a video whose telemetry has been read.")
    return unpack(packed)


def start_of(incident: Incident, track: Track) -> datetime | None:
    return track.start_utc or (track.clock and track.clock.replace(tzinfo=ZoneInfo(incident.time_zone)))


def attach_log(db: Session, incident: Incident, stream: Stream, footage: Footage, track: Track, shift_s: float) -> None:
    if not track.has("lat"):
        raise Invalid(f"{footage.name} holds no GPS position.")
    zone, started = ZoneInfo(incident.time_zone), start_of(incident, track)
    if started is None:
        raise Invalid(f"{footage.name} has no time of day, so it cannot be matched to the stream.")
    zero_s = (started - stream.created_at).total_seconds() + shift_s
    first_s, last_s = zero_s + track.times[0], zero_s + track.times[-1]
    frames = Frame.source_id == stream.id, Frame.time_s.between(first_s, last_s + stream.telemetry_delay_s)
    if db.scalar(select(Frame.id).where(*frames).limit(1)) is None:
        raise Invalid(_no_overlap(db, stream, footage, zone, started + timedelta(seconds=track.times[0] + shift_s)))
    detach_log(db, stream, footage.id)
    doubt_m = SEARCH_SPEED_M_S * CLOCK_DOUBT_S
    poses = (
        replace(pose, time_s=zero_s + time_s, fix_error_m=math.hypot(pose.fix_error_m or ORDINARY_FIX_ERROR_M, doubt_m))
        for time_s, pose in zip(track.times, track.poses, strict=True)
    )
    store_poses(db, stream, thinned(poses), footage.id)
    stream.logs = [*stream.logs, LogOut(footage_id=footage.id, name=footage.name, shift_s=shift_s).model_dump()]


def detach_log(db: Session, stream: Stream, footage_id: str) -> None:
    db.execute(delete(StreamPose).filter_by(stream_id=stream.id, log_id=footage_id))
    stream.logs = [log for log in stream.logs if log["footage_id"] != footage_id]


def _no_overlap(db: Session, stream: Stream, footage: Footage, zone: ZoneInfo, started: datetime) -> str:
    span = db.execute(select(func.min(Frame.time_s), func.max(Frame.time_s)).filter_by(source_id=stream.id)).one()
    if span[0] is None:
        return f"{stream.name} has had no video yet."
    first, last = ((stream.created_at + timedelta(seconds=time_s)).astimezone(zone) for time_s in span)
    return (
        f"{footage.name} starts at {started.astimezone(zone):%Y-%m-%d %H:%M:%S}, and covers none of the video of "
        f"{stream.name}, from {first:%Y-%m-%d %H:%M:%S} to {last:%Y-%m-%d %H:%M:%S} ({zone.key}). "
        "Check that it is of this flight, and the incident's time zone; or give the difference between the clocks."
    )
