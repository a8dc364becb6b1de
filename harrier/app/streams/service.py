import secrets
from typing import Annotated

from fastapi import Depends
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from harrier.app.accounts.access import Viewer
from harrier.app.accounts.schemas import Actor
from harrier.app.events.service import emit
from harrier.app.flights.moves import moved
from harrier.app.footage.tables import Footage
from harrier.app.frames.tables import Frame
from harrier.app.incidents.service import record
from harrier.app.incidents.tables import Incident
from harrier.app.pipeline.decode.address import check_stream_url, public_url, tidy_url
from harrier.app.refusals import Invalid
from harrier.app.store.database import find
from harrier.app.streams.schemas import State, StreamChange, StreamOut
from harrier.app.streams.tables import Stream
from harrier.app.web.dependencies import Store
from harrier.app.work import leases

WATCH, FILE, REVISIT, PLACE = "stream.watch", "stream.file", "stream.revisit", "stream.place"
OWN_JOBS = WATCH, FILE, REVISIT, PLACE
CLAIM_LOG = "stream.claim_log"  # its subject is the log
KEY_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # a pilot may have to type them: no capitals, and none alike
KEY_LENGTH = 12
_GEOMETRY = ("telemetry_delay_s", "camera_follows_nose", "corrections")


def _stream_in_path(_: Viewer, stream_id: str, store: Store) -> Stream:
    with store.read() as db:
        return find(db, Stream, stream_id)


KnownStream = Annotated[Stream, Depends(_stream_in_path)]  # a snapshot, for reading


def announce(db: Session, incident: Incident, stream: Stream) -> None:
    emit(db, incident, "stream.updated", StreamOut.model_validate(stream))


def set_state(db: Session, incident: Incident, stream: Stream, state: State, reason: str | None = None) -> None:
    if (stream.state, stream.reason) != (state, reason):
        stream.state, stream.reason = state, reason
        if state != "live":
            stream.delay_s = None
        announce(db, incident, stream)


def start(db: Session, incident: Incident, stream: Stream) -> None:
    if not (stream.url or stream.push_key):  # it came in an archive, which holds no secrets
        if stream.shown_url:
            raise Invalid(f"Give the address of {stream.name} again, with its password, in its settings.")
        give_new_key(stream)
    leases.request(db, WATCH, incident.id, stream.id)
    set_state(db, incident, stream, "connecting")


def stop(db: Session, incident: Incident, stream: Stream, reason: str) -> None:
    leases.cancel(db, stream.id, [WATCH], reason)
    set_state(db, incident, stream, "stopped", reason)


def stop_by(db: Session, incident: Incident, stream: Stream, actor: Actor, reason: str) -> None:
    if stream.state != "stopped":
        stop(db, incident, stream, reason)
        record(db, incident, actor, "stream.stopped", f"Stopped the stream {stream.name}", stream_id=stream.id)


def stop_all_on_closing(db: Session, incident: Incident, actor: Actor) -> None:
    """Left running, they would put the aircraft's next search, and its alerts, where nobody is looking."""
    for stream in db.scalars(select(Stream).filter_by(incident_id=incident.id).order_by(Stream.id)).all():
        stop_by(db, incident, stream, actor, f"{actor.name} closed the incident.")


def offer_log(db: Session, footage: Footage) -> None:
    """Call this once, when a file's telemetry has been read."""
    with_video = select(Stream.id).where(Stream.incident_id == footage.incident_id, Stream.frames_analysed > 0)
    if db.scalar(with_video.limit(1)):
        leases.request(db, CLAIM_LOG, footage.incident_id, footage.id)


def give_new_key(stream: Stream) -> None:
    stream.push_key = "".join(secrets.choice(KEY_LETTERS) for _ in range(KEY_LENGTH))
    stream.relay_password = secrets.token_hex(16)


def apply_change(stream: Stream, change: StreamChange) -> bool:
    """Returns whether the frames that are stored now lie elsewhere."""
    before = [getattr(stream, name) for name in _GEOMETRY]
    given = change.model_dump(include=change.model_fields_set & StreamChange.model_fields.keys())
    if url := tidy_url(given.pop("url", "")):
        if stream.push_key:
            raise Invalid("A pushed stream has no address to read. Add another stream instead.")
        check_stream_url(url)
        stream.url, stream.shown_url = url, public_url(url)
    if "corrections" in given:
        given["corrections"] = change.corrections.model_dump(exclude_defaults=True)
    for name, value in given.items():
        setattr(stream, name, value)
    return before != [getattr(stream, name) for name in _GEOMETRY]


def place_again(db: Session, incident: Incident, stream: Stream) -> None:
    stream.motion_through_frame_id = db.scalar(select(func.max(Frame.id)).filter_by(source_id=stream.id))
    moved(db, incident, [stream])


def place_again_soon(db: Session, stream: Stream) -> None:
    """For causes that come in bursts: placing every frame again holds up alerts while it lasts."""
    leases.request(db, PLACE, stream.incident_id, stream.id)


def note_recorded(db: Session, stream: Stream, through_s: float) -> None:
    stream.recorded_through_s = max(through_s, stream.recorded_through_s or 0)
    leases.request(db, FILE, stream.incident_id, stream.id)
