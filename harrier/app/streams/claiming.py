"""Gives a newly added log to the stream whose flight it records, where there is no doubt which that is."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from harrier.app.footage.tables import Footage
from harrier.app.frames.tables import Frame
from harrier.app.incidents.tables import Incident, LogEntry
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.streams import service
from harrier.app.streams.logs import attach_log, start_of, track_of
from harrier.app.streams.matching import lag_of
from harrier.app.streams.tables import Stream
from harrier.app.telemetry import Track
from harrier.app.work.run import Run
from harrier.errors import HarrierError


def claim_log(run: Run) -> None:
    with run.database.read() as db:
        incident, footage = db.get_one(Incident, run.job.incident_id), db.get_one(Footage, run.job.subject_id)
    try:
        track = track_of(run.database, run.settings, run.decoders, footage)
    except HarrierError as error:  # the file's own row says what is wrong with it
        if run.deserves_retry(error):
            raise
        track = Track()
    with run.database.read() as db:
        lags = _lags_by_stream(db, incident, track)
    with run.finishing() as (db, incident):
        if len(lags) != 1:
            return
        [(stream_id, lag_s)] = lags.items()
        stream = db.get_one(Stream, stream_id)
        if any(log["footage_id"] == footage.id for log in stream.logs):  # a coordinator was quicker
            return
        shift_s = round(lag_s - stream.telemetry_delay_s, 2)
        attach_log(db, incident, stream, footage, track, shift_s)
        service.place_again(db, incident, stream)
        text = f"Located the stream {stream.name} from {footage.name}, whose movements match its picture"
        detail = {"stream_id": stream.id, "footage_id": footage.id, "shift_s": shift_s}
        db.add(LogEntry(incident_id=incident.id, actor="Harrier", action="stream.located", text=text, detail=detail))
        service.announce(db, incident, stream)


def _lags_by_stream(db: Session, incident: Incident, track: Track) -> dict[str, float]:
    lags: dict[str, float] = {}
    if not track.has("lat") or (started := start_of(incident, track)) is None:
        return lags
    for stream in db.scalars(select(Stream).filter_by(incident_id=incident.id)).all():
        zero_s = (started - stream.created_at).total_seconds()
        during = Frame.time_s.between(zero_s + track.times[0], zero_s + track.times[-1])
        stored = db.scalars(
            select(Frame.facts).where(Frame.source_id == stream.id, Frame.analysed, during).order_by(Frame.time_s)
        )
        if (lag_s := lag_of(map(AnalysedFrame.from_json, stored), track, zero_s)) is not None:
            lags[stream.id] = lag_s
    return lags
