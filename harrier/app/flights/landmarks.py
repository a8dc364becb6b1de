"""The correction that follows from a landmark."""

from dataclasses import asdict
from typing import Any

from sqlalchemy.orm import Session

from harrier.app.flights.members import LOG_OFFSET, summary_of
from harrier.app.flights.schemas import Landmark
from harrier.app.flights.service import track_of
from harrier.app.footage.tables import Footage
from harrier.app.frames.tables import Frame
from harrier.app.geo.landmark import heading_from_landmark, level_from_landmark, shift_from_landmark
from harrier.app.geo.view import View
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.placing import view_of
from harrier.app.refusals import Invalid
from harrier.app.store.database import find
from harrier.app.tracks.geometry import geometry_of, placing_of
from harrier.errors import HarrierError


def changes_from_landmark(db: Session, footage: Footage, landmark: Landmark) -> dict[str, Any]:
    frame, placing = _frame(db, footage, landmark), placing_of(db, footage.id)
    if (view := placing.view(frame)) is None:
        raise Invalid("There is no telemetry for that frame.")
    pixel, place, corrections = landmark.pixel, (landmark.lat, landmark.lon), placing.corrections
    try:
        if landmark.corrects == "height":
            return {"level": asdict(level_from_landmark(view, pixel, place, corrections))}
        if landmark.corrects == "heading":
            found = heading_from_landmark(view.recorded, view.camera.size_wh, pixel, place, corrections)
            return {"heading_offset": round(found.heading_offset, 2), "heading_source": found.heading_source}
        _check_has_clock(db, footage)
        geometry = geometry_of(db, footage)

        def view_after(shift_s: float) -> View | None:
            pose = geometry.pose_at((frame.time_s or 0) + shift_s)
            return view_of(pose, frame, geometry.terrain, corrections) if pose else None

        shift_s = shift_from_landmark(view_after, pixel, place)
        return {LOG_OFFSET: round(footage.corrections.get(LOG_OFFSET, 0) + shift_s, 1)}
    except HarrierError as error:
        raise Invalid(str(error)) from None


def _frame(db: Session, footage: Footage, landmark: Landmark) -> AnalysedFrame:
    row = find(db, Frame, landmark.frame_id)
    if row.source_id != footage.id:
        raise Invalid(f"That frame is not from {footage.name}.")
    frame = AnalysedFrame.from_json(row.facts)
    if not (0 <= landmark.pixel[0] <= frame.width and 0 <= landmark.pixel[1] <= frame.height):
        raise Invalid(f"That pixel is outside the frame, which is {frame.width} by {frame.height}.")
    if frame.split_screen:
        raise Invalid("That frame is a split screen, so where its pixels point is not known.")
    return frame


def _check_has_clock(db: Session, footage: Footage) -> None:
    if footage.kind != "video":
        raise Invalid("A photo carries its own position, so a landmark cannot tell its clock.")
    summary = summary_of(track_of(db, footage))
    if summary.log_start_s is not None and not summary.path_from_log:
        raise Invalid("This video's log is aligned by the video's own positions, so a landmark cannot tell its offset.")
