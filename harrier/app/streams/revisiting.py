"""Goes back, in order and a little at a time, over the ground that a stream's live pass skipped.

The frames that it adds belong to the stream, and name the live frames on either side, so that someone who is seen in
both stays one sighting.
"""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from harrier.app.coverage.service import request_coverage
from harrier.app.footage.service import refresh_state
from harrier.app.footage.tables import Footage
from harrier.app.frames.service import Seen, store_frames
from harrier.app.frames.tables import Frame
from harrier.app.incidents.service import search_of
from harrier.app.incidents.tables import Incident
from harrier.app.pipeline.analysis import analyse
from harrier.app.pipeline.decode.child import Child, DecoderLost
from harrier.app.pipeline.decode.recorder import SAME_FRAME_S
from harrier.app.pipeline.decode.revisit import frames_between, skipped_between
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.rescans.service import request_rescans
from harrier.app.sightings.service import request_grouping
from harrier.app.store.columns import now
from harrier.app.streams.recording import recording_of
from harrier.app.streams.tables import Stream, StreamPiece
from harrier.app.work import leases
from harrier.app.work.run import Run

TURN_S = 8.0  # then uploads get their turn
BUSY_WAIT_S = 5.0
WAIT_S = 2.0  # for the last live frames of a piece to be stored
FRAMES_AT_ONCE = 250


def revisit(run: Run) -> None:
    with run.database.read() as db:
        stream, incident = db.get_one(Stream, run.job.subject_id), db.get_one(Incident, run.job.incident_id)
        settled = Footage.created_at < now() - timedelta(seconds=WAIT_S)
        ends = select(func.max(StreamPiece.end_s)).join(Footage).where(StreamPiece.stream_id == stream.id, settled)
        end_s = db.scalar(ends) or 0
        frames = select(Frame.facts).where(Frame.source_id == stream.id, Frame.analysed)
        done = frames.where(Frame.time_s <= stream.revisited_s).order_by(Frame.time_s.desc()).limit(2)
        coming = frames.where(Frame.time_s > stream.revisited_s).order_by(Frame.time_s).limit(FRAMES_AT_ONCE)
        earlier, later = ([AnalysedFrame.from_json(each) for each in db.scalars(query)] for query in (done, coming))
    with ExitStack() as stack:
        turn = _Turn(run, incident, stream, earlier[::-1], stack)
        complete = turn.go_through([*later, None] if len(later) < FRAMES_AT_ONCE else [*later], end_s)
    with run.saving() as (db, incident):
        stream = db.get_one(Stream, stream.id)
        progressed, stream.revisited_s = turn.reached_s > stream.revisited_s, turn.reached_s
        if turn.seen:
            store_frames(db, stream, turn.seen)
            stream.frames_analysed -= len(turn.seen)
            stream.frames_revisited += len(turn.seen)
            request_coverage(db, incident)
        if progressed:
            request_rescans(db, incident)
        awaited = request_grouping(db, incident) if any(each.crops for each in turn.seen) else None
        if _settle_pieces(db, incident, stream, end_s if complete else min(end_s, turn.reached_s), awaited, turn.lost):
            leases.finish(db, run.job)
        else:
            leases.postpone(db, run.job, 0.1 if progressed else WAIT_S if complete else BUSY_WAIT_S)


class _Turn:
    def __init__(
        self, run: Run, incident: Incident, stream: Stream, earlier: list[AnalysedFrame], stack: ExitStack
    ) -> None:
        self.seen: list[Seen] = []
        self.reached_s = stream.revisited_s
        self.lost: list[float] = []  # times at which the decoder gave up
        self._run, self._stack, self._path = run, stack, earlier  # the frames passed so far, live or not
        self._search, self._scheduler = search_of(incident), run.detector(incident.model)
        self._pieces = recording_of(run.settings, incident.id, stream.id).pieces()
        self._until = time.monotonic() + TURN_S
        self._child: Child | None = None

    def go_through(self, live: list[AnalysedFrame | None], end_s: float) -> bool:
        """Returns whether it got to `end_s`. A last frame of None says that there are no more."""
        for after in live:
            if self.reached_s >= end_s or not self._pieces:
                return True
            before = self._path[-1] if self._path else None
            from_s = max(self.reached_s, self._pieces[0].start_s)
            to_s = (after.time_s or 0) if after else end_s
            if skipped_between(before, after, to_s - from_s) and not self._fill(before, after, from_s, to_s):
                return False
            if after is None:
                return True
            self._path.append(after)
            self.reached_s = to_s
        return False

    def _may_go_on(self) -> bool:
        self._run.check()
        return time.monotonic() < self._until and self._scheduler.has_time_to_spare

    def _fill(self, before: AnalysedFrame | None, after: AnalysedFrame | None, from_s: float, to_s: float) -> bool:
        if not self._may_go_on():
            return False
        try:
            return self._look_between(before, after, from_s, to_s)
        except DecoderLost as error:
            if self._run.deserves_retry(error):
                raise
            self.lost.append(self.reached_s)
            self.reached_s = to_s
            return True

    def _look_between(
        self, before: AnalysedFrame | None, after: AnalysedFrame | None, from_s: float, to_s: float
    ) -> bool:
        if self._child is None or not self._child.reusable:
            self._child = self._stack.enter_context(closing(Child()))
        first = max((n for n, piece in enumerate(self._pieces) if piece.has_begun_by(from_s)), default=0)
        pieces = [piece for piece in self._pieces[first:] if piece.has_begun_by(to_s)]
        followed = any(frame.retraced is not None for frame in self._path[-2:])  # the grouper has retraced it already
        retraced = (replace(before, motion=None),) if before and not followed else ()
        previous_s, count = None, len(self.seen)
        for moment, pixels in self._child.run(frames_between, pieces, from_s, to_s):
            assert pixels is not None
            if before and _same(moment.time_s, before):
                previous_s = before.time_s
            elif after and _same(moment.time_s, after):
                if len(self.seen) > count or (self.seen and self.seen[-1].facts is before):
                    self._join_to(replace(after, motion=moment.motion))
            elif self.reached_s + SAME_FRAME_S < moment.time_s < to_s:
                # A turn ends before a frame, never after one, so that the last can always name the live one to come.
                if len(self.seen) > count and not self._may_go_on():
                    return False
                facts, _ = analyse(pixels, replace(moment, previous_s=previous_s), self._scheduler, self._search)
                self.seen.append(Seen.of(replace(facts, retraced=retraced), pixels))
                self._path.append(self.seen[-1].facts)
                previous_s, self.reached_s, retraced = moment.time_s, moment.time_s, ()
        return True

    def _join_to(self, after: AnalysedFrame) -> None:
        last = self.seen[-1]
        self.seen[-1] = replace(last, facts=replace(last.facts, retraced=(*(last.facts.retraced or ()), after)))


def _same(time_s: float, frame: AnalysedFrame) -> bool:
    return abs(time_s - (frame.time_s or 0)) <= SAME_FRAME_S


def _settle_pieces(
    db: Session, incident: Incident, stream: Stream, through_s: float, awaited: int | None, lost: list[float]
) -> bool:
    """Ends the pieces that have been gone over, and returns whether that is all of them."""
    waiting = Footage.state.in_(("queued", "running")), Footage.awaited_grouping.is_(None)
    query = select(StreamPiece, Footage).join(Footage).where(StreamPiece.stream_id == stream.id, *waiting)
    rows = db.execute(query).all()
    for piece, footage in rows:
        if any(piece.start_s <= time_s < piece.end_s for time_s in lost):
            footage.damage = "Part of this recording could not be decoded, so only its live frames were searched."
        if piece.end_s <= through_s:
            within = Frame.source_id == stream.id, Frame.time_s >= piece.start_s, Frame.time_s < piece.end_s
            footage.frames_analysed = db.scalar(select(func.count()).where(*within, Frame.analysed)) or 0
            footage.awaited_grouping = awaited
            refresh_state(db, incident, footage)
    return all(piece.end_s <= through_s for piece, _ in rows)
