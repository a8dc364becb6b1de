"""A file is inspected first, which finishes a photo. A video is then scanned in chunks, and assessed as a whole."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from harrier.app.coverage.service import redraw, request_coverage
from harrier.app.drill.mark import is_drill
from harrier.app.drill.service import note_drill
from harrier.app.flights.members import LOG_OFFSET, join_flight
from harrier.app.flights.moves import moved, request_compass_check
from harrier.app.footage import pairing, service
from harrier.app.footage.tables import Footage
from harrier.app.frames.service import Seen, facts_of, store_frames
from harrier.app.frames.tables import Frame
from harrier.app.incidents.tables import Incident
from harrier.app.pipeline.analysis import analyse_photo, analyse_video
from harrier.app.pipeline.decode.media import Chunk, DamagedVideo, Media
from harrier.app.pipeline.notices import notices
from harrier.app.rescans.service import request_rescans
from harrier.app.sightings.service import request_grouping
from harrier.app.streams.service import offer_log
from harrier.app.telemetry import Track, file_role
from harrier.app.terrain import service as terrain
from harrier.app.terrain.adding import add_terrain
from harrier.app.tracks import reading
from harrier.app.tracks.geometry import geometry_of
from harrier.app.tracks.service import save_track
from harrier.app.work.leases import Priority, enqueue
from harrier.app.work.run import JobKind, Run
from harrier.app.work.tables import Job
from harrier.errors import HarrierError

CHUNK_S = 15.0  # results appear, and work is saved, this often
SKIPPED = "Not searched: this is a proxy, a thumbnail or another of the camera's helper files."


def inspect(run: Run) -> None:
    incident, footage = _begin(run)
    if file_role(footage.card_path) == "skip":
        with run.finishing() as (db, incident):
            footage = db.get_one(Footage, footage.id)
            footage.scan_notes = [SKIPPED]
            service.refresh_state(db, incident, footage)
        return
    path = service.file_of(run.settings, footage)
    if path.suffix.lower() in (".tif", ".tiff") and (measured := run.decoders.call(terrain.measure, path)):
        with run.finishing() as (db, incident):
            footage = db.get_one(Footage, footage.id)
            add_terrain(db, incident, footage, measured)
            service.announce(db, incident, footage)
        return
    media = run.decoders.probe(path)
    if media.kind == "photo":
        _scan_photo(run, incident, footage, media)
    else:
        _prepare_video(run, footage, media)


def scan(run: Run) -> None:
    incident, footage = _begin(run)
    with run.database.read() as db:
        search = geometry_of(db, footage).search(incident)
    path, chunk = service.file_of(run.settings, footage), Chunk(**run.job.arguments)
    seen, damage = [], None
    try:
        with closing(analyse_video(path, run.decoders, run.detector(incident.model), search, chunk)) as frames:
            for analysed in frames:
                run.check()
                seen.append(Seen.of(*analysed))
    except DamagedVideo as error:
        damage = str(error)
    with run.finishing() as (db, incident):
        footage = db.get_one(Footage, footage.id)
        footage.damage = footage.damage or damage
        _store(db, incident, footage, seen)
        service.assess_when_scanned(db, footage)
        service.refresh_state(db, incident, footage)


def assess(run: Run) -> None:
    """Works out what needs all of a video's frames: headings from motion, and advice for the pilot."""
    with run.database.read() as db:
        footage = db.get_one(Footage, run.job.subject_id)
        last_id = db.execute(select(func.max(Frame.id)).where(Frame.source_id == footage.id)).scalar_one()
        frames, geometry = facts_of(db, footage.id, last_id), geometry_of(db, footage)
    placing = geometry.placing(frames)
    notes = placing.notes + notices((frame, placing.view(frame)) for frame in frames)
    through = last_id if placing.uses_motion else None
    with run.finishing() as (db, incident):
        footage = db.get_one(Footage, footage.id)
        footage.scan_notes = notes
        if footage.motion_through_frame_id != through:
            footage.motion_through_frame_id = through
            footage.awaited_grouping = request_grouping(db, incident, anew=True)
            redraw(db, incident, [footage.id])
        service.refresh_state(db, incident, footage)


def read_telemetry(run: Run) -> None:
    _, footage = _begin(run)
    telemetry = run.decoders.call(reading.of_sidecar, service.file_of(run.settings, footage))
    with run.finishing() as (db, incident):
        footage = db.get_one(Footage, footage.id)
        footage.duration_s, footage.captured_at = telemetry.duration_s, telemetry.started_at
        service.refresh_state(db, incident, footage)
        pairing.update_pairs(db, incident)
        offer_log(db, footage)


def _scan_photo(run: Run, incident: Incident, footage: Footage, media: Media) -> None:
    telemetry = _own_telemetry(run, footage, reading.of_photo)
    with run.database.read() as db:
        geometry = geometry_of(db, footage, telemetry.packed)
    path = service.file_of(run.settings, footage)
    seen = Seen.of(*analyse_photo(path, run.decoders, run.detector(incident.model), geometry.search(incident)))
    with run.finishing() as (db, incident):
        footage = _described(db, footage, media)
        save_track(db, incident, footage, telemetry)
        moved(db, incident, join_flight(db, incident, footage))
        _store(db, incident, footage, [seen])
        request_compass_check(db, footage)
        footage.scan_notes = notices([(seen.facts, geometry_of(db, footage).placing().view(seen.facts))])


def _prepare_video(run: Run, footage: Footage, media: Media) -> None:
    with run.database.read() as db:
        sidecars = pairing.pair(pairing.videos_and_telemetry(db, footage.incident_id)).get(footage.id, [])
    paths = [service.file_of(run.settings, sidecar) for sidecar in sidecars]
    telemetry = _own_telemetry(run, footage, reading.of_video, paths, footage.corrections.get(LOG_OFFSET, 0))
    with run.finishing() as (db, incident):
        if footage.codec is None:  # the first inspection
            for chunk in media.chunks(CHUNK_S):
                enqueue(db, service.SCAN, incident.id, footage.id, Priority.SCAN, **asdict(chunk))
            if telemetry.lines and "sidecar" not in (file_role(each.name) for each in sidecars):
                offer_log(db, footage)
        footage = _described(db, footage, media)
        footage.sidecar_ids = [sidecar.id for sidecar in sidecars]
        if save_track(db, incident, footage, telemetry):
            moved(db, incident, [footage, *join_flight(db, incident, footage)])
        pairing.update_pairs(db, incident)
        service.assess_when_scanned(db, footage)
        service.refresh_state(db, incident, footage)


def _store(db: Session, incident: Incident, footage: Footage, seen: list[Seen]) -> None:
    store_frames(db, footage, seen)
    footage.awaited_grouping = request_grouping(db, incident)
    request_coverage(db, incident)
    request_rescans(db, incident)


def _own_telemetry(
    run: Run, footage: Footage, read: Callable[..., reading.Reading], *arguments: Any
) -> reading.Reading:
    try:
        return run.decoders.call(read, service.file_of(run.settings, footage), *arguments)
    except HarrierError as error:  # the footage must still be searched
        if run.deserves_retry(error):
            raise
        return reading.Reading.of(Track(notes=[f"Its telemetry cannot be read. {error}"]))


def _begin(run: Run) -> tuple[Incident, Footage]:
    with run.saving() as (db, incident):
        footage = db.get_one(Footage, run.job.subject_id)
        path = service.file_of(run.settings, footage)
        if run.job.kind != service.SCAN and not incident.drill and path.exists() and is_drill(path):
            note_drill(db, incident, footage.name)
        service.mark_running(db, incident, footage)
    return incident, footage


def _described(db: Session, earlier: Footage, media: Media) -> Footage:
    footage = db.get_one(Footage, earlier.id)
    footage.kind, footage.codec, footage.duration_s = media.kind, media.codec, media.duration_s
    footage.width, footage.height = media.width, media.height
    return footage


def _failed(db: Session, incident: Incident, job: Job) -> None:
    footage = db.get_one(Footage, job.subject_id)
    if job.kind == service.SCAN:
        service.assess_when_scanned(db, footage)
    service.refresh_state(db, incident, footage)
    if footage.kind != "photo":
        pairing.update_pairs(db, incident)


JOBS = {
    service.INSPECT: JobKind("files", inspect, _failed),
    service.SCAN: JobKind("files", scan, _failed),
    service.ASSESS: JobKind("files", assess, _failed),
    service.READ_TELEMETRY: JobKind("files", read_telemetry, _failed),
}
