"""Gives each analysed frame its View: the geometry that grouping and coverage need."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING

from harrier.app.geo.corrections import NO_CORRECTIONS, Corrections
from harrier.app.geo.earth import wrap_degrees
from harrier.app.geo.ground import ModelledGround
from harrier.app.geo.height import Footing
from harrier.app.geo.mosaic import Terrains
from harrier.app.geo.pose import Pose
from harrier.app.geo.view import View
from harrier.app.pipeline.compass import Compass
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.heading import headings_from_motion

if TYPE_CHECKING:
    from harrier.app.pipeline.analysis import PersonSize

PoseAt = Callable[[float], Pose | None]  # such as Track.pose_at; a photo is asked for time 0

COMPASS_SAMPLES = 8
_CLOCKWISE_TURNS = {1: 0, 6: 1, 3: 2, 8: 3}  # by EXIF orientation; the others are mirrored
_MAX_HEIGHT_DOUBT = 0.1  # of the distance to the ground
_MAX_SCALE_SPREAD = 1.5  # across one frame


class Placing:
    """One source's views. Give it a video's frames, and it also works out a missing heading and checks the compass.

    That takes time in step with the number of frames, and more frames can change earlier headings. So while a video
    is being analysed, give it none; when the video is done, make it again with all of them and group afresh if
    `uses_motion`.
    """

    def __init__(
        self,
        pose_at: PoseAt,
        frames: Iterable[AnalysedFrame] = (),
        terrain: Terrains | None = None,
        corrections: Corrections = NO_CORRECTIONS,
    ) -> None:
        self._pose_at, self._terrain, self.corrections = pose_at, terrain, corrections
        self.notes: list[str] = []  # for the operator
        timed = sorted((frame for frame in frames if frame.time_s is not None), key=lambda frame: frame.time_s or 0)
        whole = (frame for frame in timed if not frame.split_screen)
        shots = [(f, view_of(pose, f, None, corrections)) for f in whole if (pose := pose_at(f.time_s or 0))]
        self._times = [frame.time_s or 0.0 for frame in timed]
        by_motion = headings_from_motion(shots)
        recorded = {f.time_s: pose.yaw for f, _ in shots if (pose := pose_at(f.time_s or 0))}
        self._headings = {time_s: yaw for time_s, yaw in by_motion.items() if recorded[time_s] is None}
        self._check_compass([by_motion[t] - yaw for t, yaw in recorded.items() if t in by_motion and yaw is not None])
        self.uses_motion = bool(self._headings) or self.corrections != corrections
        self._explain([view.pose for _, view in shots if view.pose.lat is not None and view.pose.yaw is None])

    def view(self, frame: AnalysedFrame) -> View | None:
        pose, corrections = self._pose_at(frame.time_s or 0), self.corrections
        if pose is None:
            return None
        if pose.yaw is None and (yaw := self._heading_at(frame.time_s)) is not None:
            pose = replace(pose, yaw=yaw)
            if corrections.heading_source == "compass":
                corrections = replace(corrections, heading_source="motion")
        return view_of(pose, frame, self._terrain, corrections)

    def _heading_at(self, time_s: float | None) -> float | None:
        """A reviewer's mark can fall between two analysed frames."""
        if time_s is None or time_s in self._headings:
            return None if time_s is None else self._headings[time_s]
        index = bisect_left(self._times, time_s)
        if not 0 < index < len(self._times) or self._times[index] == time_s:
            return None
        start, end = self._times[index - 1 : index + 1]
        if start not in self._headings or end not in self._headings:
            return None
        turn = wrap_degrees(self._headings[end] - self._headings[start])
        return wrap_degrees(self._headings[start] + turn * (time_s - start) / (end - start))

    def _check_compass(self, errors: list[float]) -> None:
        if len(errors) < COMPASS_SAMPLES:
            return
        self.corrections, notes = Compass.of(errors).heeded(self.corrections)
        self.notes += notes

    def _explain(self, headless: list[Pose]) -> None:
        if any(pose.pitch is None for pose in headless):
            self.notes.append("Give the camera's tilt, and sightings can be placed from the ground's motion.")
        elif (left := len(headless) - len(self._headings)) > 0:
            self.notes.append(
                f"No heading could be worked out for {left} of {len(headless)} frames: "
                "the aircraft moved too little, or the ground showed nothing to follow."
            )


def view_of(
    pose: Pose, frame: AnalysedFrame, terrain: Terrains | None = None, corrections: Corrections = NO_CORRECTIONS
) -> View:
    """A pose describes the pixels as the file stores them, and boxes count in the upright frame."""
    size_wh = frame.width, frame.height
    turns = _CLOCKWISE_TURNS.get(frame.orientation)
    if turns is None:
        return View(replace(pose, yaw=None, lens=None), size_wh, terrain, corrections)
    # A video that records no roll was turned because the camera was: upright, it is level.
    if turns and (pose.roll is not None or frame.time_s is None):
        pose = replace(pose, roll=wrap_degrees((pose.roll or 0) - 90 * turns))
    if turns % 2 and pose.hfov:
        half_width = math.tan(math.radians(pose.hfov) / 2) * frame.width / frame.height
        pose = replace(pose, hfov=2 * math.degrees(math.atan(half_width)))
    for turn in range(turns):
        if lens := pose.lens:
            k = frame.height / frame.width if (turns - turn) % 2 else frame.width / frame.height
            turned = {"fx": lens.fy * k, "fy": lens.fx * k, "cx": -lens.cy * k, "cy": lens.cx * k}
            pose = replace(pose, lens=replace(lens, **turned, p1=lens.p2, p2=-lens.p1))
    return View(pose, size_wh, terrain, corrections, frame.split_screen)


def person_size(
    pose_at: PoseAt, terrain: Terrains | None = None, corrections: Corrections = NO_CORRECTIONS
) -> "PersonSize":
    """For Search.person_px. A wrong size loses people, so it answers only when the distance to the ground is known.

    That takes a laser range or a terrain model: height above take-off says nothing of the hillside below.
    """

    def size(time_s: float | None, size_wh: tuple[int, int]) -> float | None:
        pose = pose_at(time_s or 0)
        if pose is None or pose.pitch is None or size_wh[0] < size_wh[1] or not (pose.range_m or terrain):
            return None
        view = View(pose, size_wh, terrain, corrections)
        under = view.footing
        if not isinstance(under, Footing) or not (pose.range_m or isinstance(under.ground, ModelledGround)):
            return None
        sizes = [view.person_px((x * size_wh[0], y * size_wh[1])) or 0 for x in (0, 0.5, 1) for y in (0, 0.5, 1)]
        distance_m = (view.metres_per_pixel() or 0) * view.camera.focal_px[0]
        even = max(sizes) <= _MAX_SCALE_SPREAD * min(sizes)
        return median(sizes) if even and under.height_error_m <= _MAX_HEIGHT_DOUBT * distance_m else None

    return size
