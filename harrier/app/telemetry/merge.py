"""Combining two accounts of one flight."""

from dataclasses import fields, replace
from datetime import timedelta

from harrier.app.geo.pose import Pose
from harrier.app.telemetry.track import Track
from harrier.app.telemetry.values import ORDINARY_FIX_ERROR_M

# Fields that only make sense together come from the same source.
_GROUPS = {"lat": ("lat", "lon", "fix_error_m"), "altitude_m": ("altitude_m", "altitude_datum")}
_GROUPS["pitch"] = ("yaw", "pitch", "roll")
_GROUPS |= {
    field.name: (field.name,) for field in fields(Pose) if not any(field.name in group for group in _GROUPS.values())
}


def shifted(track: Track, offset_s: float, duration_s: float | None = None) -> Track:
    """The track with `offset_s` as its time 0, cut to the samples that bear on a clip of that duration."""
    last_s = offset_s + duration_s + track.gap_s if duration_s else float("inf")
    poses = [
        replace(pose, time_s=round(time_s - offset_s, 6))
        for time_s, pose in zip(track.times, track.poses, strict=True)
        if offset_s - track.gap_s <= time_s <= last_s
    ]
    # Of the samples before the clip, only the last is needed.
    early = sum((pose.time_s or 0) <= 0 for pose in poses)
    clock = track.clock and track.clock + timedelta(seconds=offset_s)
    return Track(poses[max(early - 1, 0) :], track.source, list(track.notes), clock, takeoff=track.takeoff)


def merged(first: Track, second: Track) -> Track:
    """`second` fills in what `first` lacks, and gives the position where its own is finer."""
    if not first.poses or not second.poses:
        return replace(first if first.poses else second, notes=first.notes + second.notes)
    dense, sparse = sorted((first.times, second.times), key=len, reverse=True)
    times = dense + [time for time in sparse if not dense[0] <= time <= dense[-1]]
    poses = [_filled(first.pose_at(time), second.pose_at(time)) for time in times]
    source, notes = f"{first.source} and {second.source}", first.notes + second.notes
    return Track(poses, source, notes, first.clock or second.clock, takeoff=first.takeoff or second.takeoff)


def _filled(pose: Pose, other: Pose) -> Pose:
    taken = [lead for lead in _GROUPS if getattr(pose, lead) is None and getattr(other, lead) is not None]
    if other.lat is not None and (other.fix_error_m or ORDINARY_FIX_ERROR_M) < (pose.fix_error_m or 0):
        taken.append("lat")
    return replace(pose, **{name: getattr(other, name) for lead in taken for name in _GROUPS[lead]})
