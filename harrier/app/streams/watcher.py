"""Analyses and records a stream for as long as its job is open."""

import logging
import queue
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from harrier.app.coverage.service import request_coverage
from harrier.app.drill.service import note_drill
from harrier.app.frames.pictures import Pictures
from harrier.app.frames.service import Seen, store_frames
from harrier.app.frames.tables import Frame
from harrier.app.incidents.service import search_of
from harrier.app.incidents.tables import Incident
from harrier.app.pipeline.analysis import Analysed, Search
from harrier.app.pipeline.decode.feed import LATEST_RETRY_S, Feed
from harrier.app.pipeline.decode.live import ABSENT
from harrier.app.pipeline.decode.recorder import Piece
from harrier.app.pipeline.pictures import jpeg
from harrier.app.pipeline.scheduler import Scheduler
from harrier.app.settings import Settings
from harrier.app.sightings.service import request_grouping
from harrier.app.store.columns import now
from harrier.app.streams import service
from harrier.app.streams.previews import Previews, Projectionist
from harrier.app.streams.receiver import Receiver, move_aircraft
from harrier.app.streams.recording import recording_of
from harrier.app.streams.relay import RelayState, reading_url, recent_folder
from harrier.app.streams.schemas import State
from harrier.app.streams.srt_senders import HELD_UP
from harrier.app.streams.tables import Stream
from harrier.app.tracks.geometry import geometry_of_stream
from harrier.app.work.run import Run
from harrier.errors import HarrierError

REPORT_S = 0.5
MAX_UNSAVED_FRAMES = 20
UNANALYSED_S = 15
FOOTPRINT_S = 3.0
CLOCK_STEP_S = 0.25
DATABASE_RETRY_S = 1.0
RELAY_RETRY_S = 0.25  # MediaMTX is the console's own, so there is nobody to spare
NOT_SENDING = "The pilot is not sending."

log = logging.getLogger(__name__)


def watch(run: Run) -> None:
    while True:
        with ExitStack() as stack:
            Watcher(run, stack).follow()


def _source_of(settings: Settings, stream: Stream) -> tuple[str, str]:
    if stream.push_key:
        return reading_url(settings, RelayState.read(settings), stream), "tcp"
    return stream.url, stream.transport


def _why_not_pushed(relay: RelayState, reason: str | None) -> str | None:
    if relay.problem or reason != ABSENT:
        return relay.problem or reason
    return HELD_UP.format(relay.held_up) if relay.held_up else NOT_SENDING


class Watcher:
    def __init__(self, run: Run, stack: ExitStack) -> None:
        self._run, settings = run, run.settings
        self._pictures = Pictures(settings, run.job.incident_id)
        self._unsaved: queue.Queue[Analysed] = queue.Queue(MAX_UNSAVED_FRAMES)
        self._pieces: queue.SimpleQueue[Piece] = queue.SimpleQueue()
        self._scheduler: Scheduler | None = None
        self._looking: tuple[str | None, Search] | None = None
        self._fault: str | None = None
        self._well_at = time.monotonic()
        with run.saving() as (db, incident):
            stream = db.get_one(Stream, run.job.subject_id)
            recording = recording_of(settings, incident.id, stream.id)
            last_s = db.scalar(select(func.max(Frame.time_s)).where(Frame.source_id == stream.id)) or 0
            for piece in recording.pieces()[-1:]:  # whatever ended the last run may have cut it off
                service.note_recorded(db, stream, piece.start_s)
                last_s = max(last_s, piece.start_s, stream.revisited_s)
            # A frame's time is its key, so it must rise even if the clock was set back since the last run.
            stream.epoch = min(stream.epoch or stream.created_at, now() - timedelta(seconds=last_s + 0.01))
        self._source, self._skipped_before = _source_of(settings, stream), stream.frames_skipped
        self._receiver = Receiver(settings.host)
        stack.callback(self._receiver.stop)
        self._feed = Feed(
            self._source[0],
            transport=self._source[1],  # type: ignore[arg-type]
            epoch=stream.epoch,
            recording=recording,
            recent=recent_folder(settings, stream) if stream.push_key else None,
            latest_retry_s=RELAY_RETRY_S if stream.push_key else LATEST_RETRY_S,
            on_piece=self._pieces.put,
            on_data=self._receiver.take_klv,
        )
        stack.callback(self._feed.stop)
        self._projectionist = Projectionist(Previews(settings, incident.id, stream.id), self._feed)
        stack.callback(self._projectionist.stop)
        stack.callback(self._unwatch)

    def follow(self) -> None:
        """Returns if the stream's address changes."""
        seen: list[Seen] = []
        while True:
            self._run.check()
            try:
                with self._run.saving() as (db, incident):
                    stream = db.get_one(Stream, self._run.job.subject_id)
                    self._save(db, incident, stream, seen)
            except OperationalError as error:  # the recording must go on, to be searched once the database is back
                log.warning("The database is not answering: %s", error.orig)
                time.sleep(DATABASE_RETRY_S)
                seen = [*seen, *self._collect()][-MAX_UNSAVED_FRAMES:]
                continue
            if stream.state == "stopped" or _source_of(self._run.settings, stream) != self._source:
                return
            self._receiver.tune(stream, self._feed)
            self._projectionist.min_score = incident.min_score
            # An exhaustive look takes too long for a live picture.
            self._look_with(incident.model, replace(search_of(incident), exhaustive=False))
            seen = self._collect()

    def _look_with(self, model: str | None, search: Search) -> None:
        if self._looking == (model, search):
            return
        try:
            scheduler = self._run.detector(model)
        except HarrierError as error:  # recording and watching go on
            self._fault = str(error)
            return
        self._unwatch()
        scheduler.watch(self._feed, self._receive, search)
        self._scheduler, self._looking, self._fault = scheduler, (model, search), None

    def _unwatch(self) -> None:
        if self._scheduler:
            self._scheduler.unwatch(self._feed)

    def _receive(self, analysed: Analysed) -> None:
        self._projectionist.analysed = analysed.frame
        self._unsaved.put(analysed, timeout=5)

    def _collect(self) -> list[Seen]:
        try:
            batch = [self._unsaved.get(timeout=REPORT_S)]
        except queue.Empty:
            return []
        batch += [self._unsaved.get() for _ in range(self._unsaved.qsize())]
        for facts, pixels in batch:
            if facts.detections:
                self._pictures.cache(self._run.job.subject_id, facts.time_s, jpeg(pixels))
        return [Seen.of(*analysed) for analysed in batch]

    def _save(self, db: Session, incident: Incident, stream: Stream, seen: Sequence[Seen]) -> None:
        if self._receiver.is_drill and not incident.drill:
            try:
                note_drill(db, incident, stream.name)
            except HarrierError as error:
                return service.stop(db, incident, stream, str(error))
        # A frame that comes this late has been found in the recording already.
        seen = [each for each in seen if (each.facts.time_s or 0) > stream.revisited_s]
        # Poses that are reported by API are timed by the wall clock, which may be set while the stream runs.
        if abs(stream.time_s_at(now()) - self._feed.now_s()) > CLOCK_STEP_S:
            stream.epoch = now() - timedelta(seconds=self._feed.now_s())
        self._receiver.save(db, stream)
        if seen:
            store_frames(db, stream, seen)
        if any(each.crops for each in seen):
            request_grouping(db, incident)
        if seen and stream.aircraft:
            request_coverage(db, incident)
        while not self._pieces.empty():
            service.note_recorded(db, stream, self._pieces.get().start_s)
        last = self._projectionist.analysed
        if stream.aircraft and last and self._feed.now_s() - (last.time_s or 0) < FOOTPRINT_S:
            move_aircraft(db, stream, geometry_of_stream(db, stream).placing().view(last))
        else:
            move_aircraft(db, stream, None)
        return self._report(db, incident, stream, analysing=bool(seen))

    def _report(self, db: Session, incident: Incident, stream: Stream, analysing: bool) -> None:
        status = self._feed.status
        state: State = status.state
        reason = status.reason
        if analysing or state != "live":
            self._well_at = time.monotonic()
        if state == "connecting" and stream.state in ("live", "stalled"):  # a restart does not excuse the silence
            state, reason = "stalled", reason or "Reconnecting."
        if state == "live" and (self._fault or time.monotonic() - self._well_at > UNANALYSED_S):
            state, reason = "stalled", self._fault or "Video arrives but is not being analysed; see the console's log."
        elif stream.push_key and state != "live":
            reason = _why_not_pushed(RelayState.read(self._run.settings), reason)
        stream.frames_skipped = self._skipped_before + status.frames_decoded - status.frames_taken
        stream.delay_s = status.delay_s if state == "live" else None
        stream.reported_at = now()
        if stream.recording_error != status.recording_error:
            stream.recording_error = status.recording_error
            service.announce(db, incident, stream)
        service.set_state(db, incident, stream, state, reason)
