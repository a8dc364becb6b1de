"""A video's track, from everything that came with it."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from harrier.app.telemetry.align import Alignment, align
from harrier.app.telemetry.clip import Clip
from harrier.app.telemetry.files import file_role, is_sidecar_of
from harrier.app.telemetry.formats import read_sidecar
from harrier.app.telemetry.interpolate import distance_m
from harrier.app.telemetry.merge import merged, shifted
from harrier.app.telemetry.text import naming
from harrier.app.telemetry.track import TelemetryError, Track, what_is_missing

MAX_OFFSET_S = 7 * 86_400


def video_track(video: str | Path, sidecars: Iterable[str | Path] = (), offset_s: float = 0.0) -> Track:
    """Poses on the video's own time, from its tracks, its subtitles and whichever of the logs covers it.

    `offset_s` is the operator's correction: each frame takes the telemetry of that much later. It moves the
    log if one is used, and otherwise the video's own telemetry. Where the only log cannot be aligned, it is the
    log's time at the first frame.

    Telemetry that is missing or unreadable becomes a note, never an error: the video must still be searched.
    """
    from harrier.app.geo.corrections import find_takeoff
    from harrier.app.telemetry.container import read_clip

    if not abs(offset_s) <= MAX_OFFSET_S:
        raise TelemetryError("The telemetry offset must be a number of seconds, within a week.")
    video, clip, notes = Path(video), Clip(), []
    try:
        with naming(video):
            clip = read_clip(video)
    except TelemetryError as error:
        notes.append(str(error))
    notes += [f"{video.name}: {fault}." for fault in clip.faults]
    subtitles, logs = _read_all(map(Path, sidecars), notes)
    track = clip.track(subtitles)
    duration_s = clip.duration_s or (track.times[-1] if track.poses else None)
    started = track.start_utc or clip.created or track.clock
    if chosen := _choose_log(video, logs, track, duration_s, started, offset_s):
        path, alignment = chosen
        start_s, path_from_log = alignment.offset_s + offset_s, not track.has("lat")
        track = merged(track, shifted(logs[path], start_s, duration_s))
        track.log_offset_s, track.takeoff = start_s, find_takeoff(logs[path].poses) or track.takeoff
        track.path_from_log = path_from_log
        notes.append(f"The video starts {start_s:.1f} s into {path.name}, going by {alignment.basis}.")
    else:
        track = shifted(track, offset_s) if offset_s else track
        notes += [_unaligned(path, log, track) for path, log in logs.items()]
    track.clock = track.clock or (clip.created and clip.created.replace(tzinfo=None))
    if not track.poses:
        notes.append(f"{video.name} has no telemetry: add its subtitles (.SRT or .ASS) or the flight log.")
    track.notes = list(dict.fromkeys(notes + track.notes + (what_is_missing(track.poses) if track.poses else [])))
    return track


def _read_all(paths: Iterable[Path], notes: list[str]) -> tuple[list[Track], dict[Path, Track]]:
    subtitles, logs = [], {}
    for path in dict.fromkeys(paths):
        try:
            if file_role(path.name) == "sidecar":
                subtitles.append(read_sidecar(path))
                continue
            with naming(path):
                status = path.stat()
            logs[path] = _read_log(path, status.st_mtime_ns, status.st_size)
        except TelemetryError as error:
            notes.append(str(error))
    return subtitles, logs


@lru_cache(maxsize=16)
def _read_log(path: Path, modified_ns: int, size: int) -> Track:
    """Every video of an incident is tried against every log, so each version of a log is read once."""
    return read_sidecar(path)


def _choose_log(
    video: Path,
    logs: dict[Path, Track],
    own: Track,
    duration_s: float | None,
    started: datetime | None,
    offset_s: float,
) -> tuple[Path, Alignment] | None:
    found = [(path, alignment) for path, log in logs.items() if (alignment := align(log, own, duration_s, started))]
    if found:
        found.sort(key=lambda item: (item[1].doubt, not logs[item[0]].has("pitch")))
        tied = [(path, alignment) for path, alignment in found if alignment.doubt == found[0][1].doubt]
        # Two exports of one flight agree on where the video starts; two flights do not.
        starts = [logs[path].pose_at(alignment.offset_s) for path, alignment in tied]
        return found[0] if all((distance_m(starts[0], start) or 0) < 15 for start in starts) else None
    named = [path for path in logs if is_sidecar_of(path.name, video.name)]
    candidates = named or list(logs)
    if own.has("lat") or len(candidates) != 1:
        return None
    log = logs[candidates[0]]
    length_s = log.times[-1] - log.times[0]
    if duration_s and abs(length_s - duration_s) <= 1.5 + (0.1 * duration_s if named else 0):
        return candidates[0], Alignment(log.times[0], "their equal length", 0)
    return (candidates[0], Alignment(0, "the offset given", 0)) if offset_s else None


def _unaligned(path: Path, log: Track, own: Track) -> str:
    if own.has("lat"):
        return f"{path.name} was not used: no one stretch of it fits the flight path of this video."
    runs = ", ".join(f"{start:.1f} s (for {end - start:.1f} s)" for start, end in log.recordings[:20])
    return f"{path.name} was not used: nothing shows where in it this video starts. Give that time as the offset." + (
        f" Its recordings start at {runs}." if runs else ""
    )
