"""Telemetry in the form in which it is stored. Reading it means demuxing a stranger's video, and seconds of parsing,
so pass these functions to `Decoders.call`."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from harrier.app.geo.corrections import find_takeoff
from harrier.app.geo.earth import LatLon
from harrier.app.telemetry import Span, Track, read_photo, read_track, video_track
from harrier.app.tracks.lines import Line, lines_of
from harrier.app.tracks.packing import pack


@dataclass(frozen=True)
class Summary:
    """What can be asked of a track without unpacking its poses."""

    duration_s: float = 0
    start: LatLon | None = None
    end: LatLon | None = None
    camera: str | None = None  # of a photo
    takeoff: LatLon | None = None  # if it, or its log, starts on the ground
    lacks_tilt: bool = False  # and could be placed with one
    lacks_lens: bool = False
    log_start_s: float | None = None
    path_from_log: bool = False
    compass: tuple[float, float] | None = None  # of a photo whose flight shows it to be out: a `Compass`


@dataclass(frozen=True)
class Reading:
    packed: bytes
    lines: list[Line]
    notes: list[str]
    duration_s: float | None
    started_at: datetime | None
    clock: datetime | None
    summary: Summary

    @staticmethod
    def of(track: Track, camera: str | None = None) -> "Reading":
        span, placed = Span.of(track), [pose for pose in track.poses if pose.lat is not None]
        summary = Summary(
            span.duration_s,
            span.start,
            span.end,
            camera,
            track.takeoff or (find_takeoff(track.poses) if span.duration_s else None),
            # A video's heading can come from its motion.
            any(pose.pitch is None and (pose.yaw is not None or pose.time_s is not None) for pose in placed),
            any(pose.hfov is None and not pose.fisheye for pose in placed),
            track.log_offset_s,
            track.path_from_log,
        )
        duration_s = span.duration_s if track.poses else None
        clock = track.clock and track.clock.replace(tzinfo=None)
        return Reading(pack(track), lines_of(track), track.notes, duration_s, track.start_utc, clock, summary)


def of_photo(path: Path) -> Reading:
    photo = read_photo(path)
    return Reading.of(Track([photo.pose], "photo tags", photo.notes, photo.clock), photo.camera_id)


def of_video(path: Path, sidecars: list[Path], log_offset_s: float = 0) -> Reading:
    return Reading.of(video_track(path, sidecars, log_offset_s))


def of_sidecar(path: Path) -> Reading:
    return Reading.of(read_track(path))
