"""A person whom the detector missed. The mark is stored as a fact, so it is placed again whenever detections are."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from harrier.app.accounts.schemas import Actor
from harrier.app.footage.tables import Footage
from harrier.app.frames.service import Seen, store_frames
from harrier.app.frames.tables import MARKED, Frame
from harrier.app.frames.tables import Detection as StoredDetection
from harrier.app.incidents.service import record
from harrier.app.incidents.tables import Incident
from harrier.app.pipeline.decode.media import Pixels
from harrier.app.pipeline.facts import AnalysedFrame, Box, Detection
from harrier.app.pipeline.placing import Placing
from harrier.app.pipeline.quality import measure_quality
from harrier.app.refusals import Invalid
from harrier.app.sightings.reconcile import derive_fields, reconcile
from harrier.app.sightings.replay import conclude_mark
from harrier.app.sightings.service import request_grouping
from harrier.app.sightings.tables import Sighting
from harrier.app.store.columns import new_id
from harrier.app.streams.tables import Stream

MIN_SIDE_PX = 2


def marked_frame(pixels: Pixels, time_s: float | None, box: Box, near: AnalysedFrame | None, orientation: int) -> Seen:
    """`near` is the nearest analysed frame, which tells what kind of picture this is."""
    height, width = pixels.shape[:2]
    left, top = max(0.0, box[0]), max(0.0, box[1])
    inside = left, top, min(width, box[0] + box[2]) - left, min(height, box[1] + box[3]) - top
    if min(inside[2:]) < MIN_SIDE_PX:
        raise Invalid(f"The box must cover at least {MIN_SIDE_PX} pixels each way of the {width} × {height} picture.")
    model, quality, found = MARKED + new_id(), measure_quality(pixels), (Detection(inside, 1.0),)
    sensor, split = (near.sensor, near.split_screen) if near else ("visible", False)
    facts = AnalysedFrame(
        time_s, width, height, model, sensor, quality, found, orientation=orientation, split_screen=split
    )
    return Seen.of(facts, pixels)


def add_mark(
    db: Session, incident: Incident, source: Footage | Stream, actor: Actor, seen: Seen, placing: Placing
) -> Sighting:
    frame: Frame = store_frames(db, source, [seen])[0]
    conclusions = [
        conclude_mark(frame, db.scalars(select(StoredDetection.id).filter_by(frame_id=frame.id)).one(), placing)
    ]
    [sighting] = reconcile(db, incident, conclusions, derive_fields(db, conclusions), complete=False)
    request_grouping(db, incident)  # in case the geometry has changed since `placing` was made
    text = f"Sighting {sighting.number}: marked in {source.name}"
    record(db, incident, actor, "sighting.marked", text, sighting_id=sighting.id)
    return sighting
