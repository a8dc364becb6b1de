"""A run of poses in time order."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby, pairwise
from statistics import median

from harrier.app.geo.pose import LatLon, Pose
from harrier.app.telemetry.interpolate import between, held
from harrier.errors import HarrierError

# Once-a-second subtitles may start at 1 s, and their last cue lasts a second.
HOLD_S = 1.0
# Samples further apart than three usual steps, within these bounds, have a gap between them.
SHORTEST_GAP_S = 3.0
LONGEST_GAP_S = 20.0


class TelemetryError(HarrierError):
    """A file holds no telemetry that can be read."""


@dataclass
class Track:
    poses: list[Pose] = field(default_factory=list)
    source: str | None = None  # the format, in words
    notes: list[str] = field(default_factory=list)  # for the operator: what is missing or doubtful
    clock: datetime | None = None  # the camera's or logger's own clock at time 0; its zone is unknown
    recordings: list[tuple[float, float]] = field(default_factory=list)  # when a log says that video was recorded
    log_offset_s: float | None = None  # for a video placed by a log: the log's time at the first frame
    path_from_log: bool = False  # such a video has no positions of its own, so they move with the log
    takeoff: LatLon | None = None  # where a video's log began on the ground, or the subtitles' home point

    def __post_init__(self) -> None:
        self.poses.sort(key=lambda pose: pose.time_s or 0.0)

    @cached_property
    def times(self) -> list[float]:
        return [pose.time_s or 0.0 for pose in self.poses]

    @cached_property
    def gap_s(self) -> float:
        steps = [later - earlier for earlier, later in pairwise(self.times) if later > earlier]
        return min(max(3 * median(steps or [0.0]), SHORTEST_GAP_S), LONGEST_GAP_S)

    @property
    def start_utc(self) -> datetime | None:
        """UTC at time 0."""
        return next((pose.utc - timedelta(seconds=pose.time_s or 0) for pose in self.poses if pose.utc), None)

    def has(self, name: str) -> bool:
        """Whether any pose knows this field."""
        return any(getattr(pose, name) is not None for pose in self.poses)

    def pose_at(self, time_s: float) -> Pose:
        """Interpolated. Outside the track, in a gap and across a lost fix, the unknown parts are None."""
        index = bisect_right(self.times, time_s)
        if index and self.times[index - 1] == time_s:
            return self.poses[index - 1]
        if 0 < index < len(self.times):
            if self.times[index] - self.times[index - 1] <= self.gap_s:
                return between(self.poses[index - 1], self.poses[index], time_s)
        elif self.poses:
            end = max(index - 1, 0)
            if self.poses[end].time_s is not None and abs(self.times[end] - time_s) <= HOLD_S:
                return held(self.poses[end], time_s)
        return Pose(time_s=time_s)


def dated(poses: list[Pose], start_utc: datetime) -> list[Pose]:
    return [replace(pose, utc=start_utc + timedelta(seconds=pose.time_s or 0)) for pose in poses]


def recordings_of(states: list[tuple[float, bool]]) -> list[tuple[float, float]]:
    """The start and end of each run of rows that say "recording"."""
    runs = (list(run) for recording, run in groupby(sorted(states), key=lambda state: state[1]) if recording)
    return [(run[0][0], run[-1][0]) for run in runs]


def what_is_missing(poses: Sequence[Pose]) -> list[str]:
    def lack(*names: str) -> bool:
        return all(getattr(pose, name) is None for name in names for pose in poses)

    notes = []
    unplaced = sum(pose.lat is None for pose in poses)
    if unplaced == len(poses):
        notes.append("No GPS position: the aircraft had no fix or did not record one.")
    elif unplaced:
        notes.append(f"No GPS position in {unplaced} of {len(poses)} samples.")
    if lack("height_m", "altitude_m"):
        notes.append("No height or altitude.")
    elif lack("height_m"):
        notes.append("No height above take-off, only an altitude.")
    if lack("yaw", "pitch"):
        notes.append("No camera angles (gimbal yaw and pitch).")
    elif lack("yaw"):
        notes.append("No camera heading (gimbal yaw).")
    elif lack("pitch"):
        notes.append("No camera tilt (gimbal pitch).")
    if lack("hfov"):
        notes.append("No field of view or usable focal length.")
    return notes
