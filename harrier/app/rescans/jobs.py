"""Searches stored frames again, a few seconds at a time, and stops after the frame in hand when other work comes."""

import logging
import time
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from harrier.app.footage.service import OWN_JOBS, file_of
from harrier.app.footage.tables import Footage
from harrier.app.frames.service import Seen
from harrier.app.frames.tables import Crop, Detection, Frame
from harrier.app.incidents.tables import Incident
from harrier.app.pipeline.analysis import Search, analyse_further
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.rescans import service
from harrier.app.rescans.schemas import Kind
from harrier.app.rescans.tables import Rescan
from harrier.app.sightings.service import request_grouping
from harrier.app.store.columns import now
from harrier.app.streams.recording import locate
from harrier.app.streams.tables import Stream
from harrier.app.tracks.geometry import geometry_of
from harrier.app.work import leases
from harrier.app.work.run import JobKind, Run
from harrier.app.work.tables import Job
from harrier.errors import HarrierError

FRAMES_AT_ONCE = 200
SAVE_S = 5.0
LOOK_AGAIN_S = 5.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Result:
    frame_id: int
    before: AnalysedFrame
    after: Seen | None  # None if it could not be read


def rescan(kind: Kind, run: Run) -> None:
    with run.saving() as (db, incident):
        # Counting the frames that are left takes longer by the hour, and holds up the stream's alerts.
        state = service.rescan_of(db, incident, kind)
        if kind == "exhaustive" and state.state == "waiting" and state.frames_left and _streaming(db):
            return leases.postpone(db, run.job, LOOK_AGAIN_S)
        if kind == "colours":
            wanted, wait_s = bool(incident.colours), 0.0
            service.report(db, incident, kind, "running" if wanted else "done")
        else:
            wanted, wait_s = run.settings.second_pass and incident.status == "active", _seconds_until_idle(run, db)
            service.report(db, incident, kind, "running" if wanted and not wait_s else "waiting")
        if not wanted or not state.frames_left:
            return leases.finish(db, run.job)
        if wait_s:
            return leases.postpone(db, run.job, wait_s)
    results = _search(run, incident, kind, state)
    with run.saving() as (db, incident):
        _store(db, incident, service.rescan_of(db, incident, kind), results)
        service.report(db, incident, kind, "running", progressed=True)
        return leases.postpone(db, run.job, 0)


def _seconds_until_idle(run: Run, db: Session) -> float:
    quiet = timedelta(seconds=run.settings.second_pass_after_s)
    if _busy(db):
        return min(LOOK_AGAIN_S, max(quiet.total_seconds(), 0.1))
    latest = db.scalar(select(Frame.analysed_at).where(Frame.analysed).order_by(Frame.id.desc()).limit(1))
    return max(0, min(quiet, latest + quiet - now()).total_seconds()) if latest else 0


def _busy(db: Session) -> bool:
    """With any incident's footage or live stream."""
    files = select(Job.id).where(Job.state == "open", Job.kind.in_((*OWN_JOBS, service.JOB["colours"])))
    return bool(db.scalar(files.limit(1))) or _streaming(db)


def _streaming(db: Session) -> bool:
    return bool(db.scalar(select(Stream.id).filter_by(state="live").limit(1)))


def _search(run: Run, incident: Incident, kind: Kind, state: Rescan) -> list[_Result]:
    with run.database.read() as db:
        remaining = select(Frame).where(*service.remaining(incident.id, kind, state.through_frame_id))
        frames = db.scalars(remaining.order_by(Frame.id).limit(FRAMES_AT_ONCE)).all()
    wanted = Search(exhaustive=True) if kind == "exhaustive" else Search(colours=tuple(incident.colours))
    results, searches, started = [], dict[str, Search](), time.monotonic()
    for row in frames:
        run.check()
        frame = AnalysedFrame.from_json(row.facts)
        if kind == "colours" and set(wanted.colours) <= set(frame.colours):
            results.append(_Result(row.id, frame, Seen(frame, [])))
            continue
        with run.database.read() as db:
            if time.monotonic() - started > SAVE_S or (kind == "exhaustive" and _busy(db)):
                break
            footage = db.get(Footage, row.source_id)
            if row.source_id not in searches:
                # The exhaustive pass is also the check on a person's size, so it assumes none.
                sized = footage and kind == "colours" and geometry_of(db, footage).search(incident).person_px
                searches[row.source_id] = replace(wanted, person_px=sized or None)
        place = (file_of(run.settings, footage), row.time_s) if footage else _recorded(run, row)
        results.append(_Result(row.id, frame, place and _look(run, incident, frame, place, searches[row.source_id])))
    return results


def _recorded(run: Run, row: Frame) -> tuple[Path, float] | None:
    return locate(run.settings, row.incident_id, row.source_id, row.time_s or 0)


def _look(
    run: Run, incident: Incident, frame: AnalysedFrame, place: tuple[Path, float | None], search: Search
) -> Seen | None:
    detector = run.detector(incident.model)
    try:
        pixels = run.decoders.picture(*place)
    except HarrierError as error:
        run.check()
        log.warning("A frame could not be read for a later pass: %s", error)
        return None
    if pixels.shape[:2] != (frame.height, frame.width):
        return None
    return Seen.of(analyse_further(frame, pixels, detector, search), pixels)


def _store(db: Session, incident: Incident, state: Rescan, results: list[_Result]) -> None:
    added = 0
    for result in results:
        if result.after and result.after.facts != result.before:
            row = db.get_one(Frame, result.frame_id)
            if AnalysedFrame.from_json(row.facts) != result.before:  # the other pass got there first
                break
            row.facts, row.exhaustive = result.after.facts.to_json(), result.after.facts.exhaustive
            for number in range(len(result.before.detections), len(result.after.crops)):
                db.add(detection := Detection(frame_id=row.id, number=number))
                db.flush()
                db.add(Crop(detection_id=detection.id, jpeg=result.after.crops[number]))
                added += 1
        state.through_frame_id = result.frame_id
        state.frames_done += result.after is not None
        state.frames_failed += result.after is None
    state.added += added
    if added:
        request_grouping(db, incident, anew=True)


JOBS = {name: JobKind("files", partial(rescan, kind)) for kind, name in service.JOB.items()}
