"""Feeds an incident's stored frames to the pipeline's Grouper, remembering how far it has got.

The same frames in the same order give the same groups, so any worker can take over by catching up.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from harrier.app.frames.tables import Detection, Frame
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.grouping.grouper import Grouper
from harrier.app.pipeline.grouping.groups import Change, DetectionKey, Group
from harrier.app.pipeline.placing import Placing
from harrier.app.tracks.geometry import placing_of
from harrier.app.tracks.service import camera_clock

FRAMES_AT_ONCE = 500
TRACKS_IN_MEMORY = 6


@dataclass
class SourceFailed(Exception):
    source_id: str


@contextmanager
def _blaming(source_id: str) -> Iterator[None]:
    try:
        yield
    except SQLAlchemyError:
        raise
    except Exception as error:
        raise SourceFailed(source_id) from error


@dataclass(frozen=True)
class Conclusion:
    group: Group
    best_ids: list[int]
    # All of the group's detections or, after a few new frames, those and one from each earlier group that it took in.
    detection_ids: list[int]
    marked: bool = False


def conclude_mark(frame: Frame, detection_id: int, placing: Placing) -> Conclusion:
    """A reviewer's mark is a group by itself, so that no guess of the grouper's can lose it in another sighting."""
    facts = AnalysedFrame.from_json(frame.facts)
    [group] = Grouper().add(frame.source_id, facts, placing.view(facts)).updated
    return Conclusion(group, [detection_id], [detection_id], marked=True)


class Replay:
    def __init__(self, incident_id: str, revision: int, after_frame_id: int = 0) -> None:
        self.revision = revision
        self.through_frame_id = after_frame_id
        self._incident_id = incident_id
        self._grouper = Grouper()
        self._ids: dict[DetectionKey, int] = {}
        self._placings: dict[str, Placing] = {}
        self._clocks: dict[str, datetime | None] = {}
        self._marks: dict[int, Conclusion] = {}  # by frame id

    def catch_up(self, db: Session, seconds: float) -> bool:
        """Takes in frames for about that long. Returns whether it reached the last."""
        deadline = time.monotonic() + seconds
        return all(time.monotonic() < deadline for _ in self._advance(db))

    def everything(self, db: Session) -> list[Conclusion]:
        for _ in self._advance(db):
            pass
        found = [self._conclusion(group, self._grouper.members(group.key)) for group in self._grouper.groups()]
        return found + list(self._marks.values())

    def since(self, db: Session, frame_id: int) -> list[Conclusion]:
        """The groups that the frames after `frame_id` touched."""
        groups: dict[DetectionKey, Group] = {}
        involved: set[DetectionKey] = set()
        for frame, keys, change in self._advance(db):
            if frame.id > frame_id:
                groups |= {group.key: group for group in change.updated}
                involved.update(keys, change.absorbed, (group.key for group in change.updated))
        members = defaultdict(list)
        for key in involved:
            members[self._grouper.key_of(key)].append(key)
        touched = sorted((groups[key] for key in members), key=lambda group: -group.rank)
        marks = [mark for marked_id, mark in self._marks.items() if marked_id > frame_id]
        return [self._conclusion(group, members[group.key]) for group in touched] + marks

    def _conclusion(self, group: Group, members: list[DetectionKey]) -> Conclusion:
        return Conclusion(group, [self._ids[key] for key in group.best], [self._ids[key] for key in members])

    def _advance(self, db: Session) -> Iterator[tuple[Frame, list[DetectionKey], Change]]:
        in_order = select(Frame).where(Frame.incident_id == self._incident_id).order_by(Frame.id).limit(FRAMES_AT_ONCE)
        more = True
        while more:
            frames = db.scalars(in_order.where(Frame.id > self.through_frame_id)).all()
            more = len(frames) == FRAMES_AT_ONCE
            detections = select(Detection.frame_id, Detection.number, Detection.id)
            rows = db.execute(detections.where(Detection.frame_id.in_([frame.id for frame in frames])))
            ids = {(frame_id, number): detection_id for frame_id, number, detection_id in rows}
            for frame in frames:
                if not frame.analysed:
                    with _blaming(frame.source_id):
                        self._marks[frame.id] = conclude_mark(
                            frame, ids[frame.id, 0], self._placing(db, frame.source_id)
                        )
                    self.through_frame_id = frame.id
                    continue
                facts = AnalysedFrame.from_json(frame.facts)
                keys = [DetectionKey(frame.source_id, facts.time_s, n) for n in range(len(facts.detections))]
                self._ids |= {key: ids[frame.id, key.number] for key in keys}
                if frame.source_id not in self._clocks:
                    self._clocks[frame.source_id] = camera_clock(db, frame.source_id, 0)
                with _blaming(frame.source_id):
                    view = self._placing(db, frame.source_id).view(facts)
                    change = self._grouper.add(frame.source_id, facts, view, clock=self._clocks[frame.source_id])
                self.through_frame_id = frame.id
                yield frame, keys, change

    def _placing(self, db: Session, source_id: str) -> Placing:
        known = self._placings.pop(source_id, None)
        self._placings[source_id] = known or placing_of(db, source_id)
        if len(self._placings) > TRACKS_IN_MEMORY:
            del self._placings[next(iter(self._placings))]
        return self._placings[source_id]
