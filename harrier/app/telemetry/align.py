"""Finding where in a flight log a video starts."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, datetime

from harrier.app.geo.pose import Pose
from harrier.app.telemetry.interpolate import distance_m
from harrier.app.telemetry.track import Track

PROBES = 24
# Four-decimal subtitles alone account for up to 11 m.
SAME_PATH_M = 15.0
SAME_FIXES_M = 3.0
LONGEST_FLIGHT_S = 3600
SAME_LENGTH_S = 1.5
SAME_CLOCK_S = 30.0
ZONE_STEP_S = 900
LARGEST_ZONE_S = 14 * 3600


@dataclass(frozen=True)
class Alignment:
    offset_s: float  # the log's time at the video's first frame
    basis: str
    doubt: float  # lower is surer; only for choosing between logs


def align(log: Track, own: Track, duration_s: float | None, started: datetime | None) -> Alignment | None:
    """`own` is what the video itself knows, and `started` its clock. None where no place, or several, would fit."""
    starts = [start for start, end in log.recordings if duration_s and _same_length(end - start, duration_s, log)]
    by_clock = _clock_offset_s(log, started)
    if own.has("lat"):
        return _by_path(log, own, starts, by_clock)
    if by_clock is None:
        return Alignment(starts[0], "the length of the recording alone", 300) if len(starts) == 1 else None
    timely = [start for start in starts if abs(zone_remainder_s(start - by_clock)) <= SAME_CLOCK_S]
    if len(timely) == 1:
        return Alignment(timely[0], "the length and time of the recording", 100)
    length_s = duration_s or 0
    if log.recordings:
        # The later files of a split recording start in the middle of a run.
        inside = {
            max(offset, start)
            for start, end in log.recordings
            for zone in range(-LARGEST_ZONE_S, LARGEST_ZONE_S + 1, ZONE_STEP_S)
            if start - 3 <= (offset := by_clock + zone) <= end - length_s + 3
        }
        if len(inside) == 1:
            offset = inside.pop()
            return Alignment(offset, "the clock", 200 if abs(offset - by_clock) <= 3 else 250)
    elif log.has("utc") and log.times[0] - length_s / 2 <= by_clock <= log.times[-1] - length_s / 2:
        # Hours of bare positions are more likely a ground team's track, which fits every video of the day.
        is_flight = log.has("height_m") or log.has("pitch") or log.times[-1] - log.times[0] <= LONGEST_FLIGHT_S
        return Alignment(by_clock, "the clock", 200) if is_flight else None
    return None


def zone_remainder_s(difference_s: float) -> float:
    """How far two clocks disagree once any time zone between them is taken out."""
    zone_s = round(difference_s / ZONE_STEP_S) * ZONE_STEP_S
    return difference_s - max(-LARGEST_ZONE_S, min(zone_s, LARGEST_ZONE_S))


def _same_length(run_s: float, duration_s: float, log: Track) -> bool:
    return abs(run_s - duration_s) <= SAME_LENGTH_S + 0.002 * duration_s + (log.gap_s - 3) / 3


def _clock_offset_s(log: Track, started: datetime | None) -> float | None:
    zero = log.start_utc or log.clock
    if zero is None or started is None:
        return None
    return (started.replace(tzinfo=started.tzinfo or UTC) - zero.replace(tzinfo=UTC)).total_seconds()


def _by_path(log: Track, own: Track, starts: list[float], by_clock: float | None) -> Alignment | None:
    placed = [pose for pose in own.poses if pose.lat is not None]
    probes = placed[:: max(len(placed) // PROBES, 1)]

    # A mission flown twice has one path, so a log whose clock disagrees yields to one whose clock agrees.
    def found(offset_s: float, basis: str) -> Alignment | None:
        untimely = by_clock is not None and abs(zone_remainder_s(offset_s - by_clock)) > SAME_CLOCK_S
        rounding_m = (probes[0].fix_error_m or 0) + max(pose.fix_error_m or 0 for pose in log.poses)
        if untimely and misfit(offset_s) > SAME_FIXES_M + rounding_m:  # another flight over the same ground
            return None
        return Alignment(round(offset_s, 3), basis, misfit(offset_s) + SAME_PATH_M * untimely)

    def misfit(offset_s: float) -> float:
        return _misfit_m(log, probes, offset_s)

    # Whole seconds at which the log passes the clip's first position.
    first = probes[0]
    near = {
        round((pose.time_s or 0) - (first.time_s or 0))
        for pose in log.poses
        if (apart := distance_m(pose, first)) is not None and apart < 4 * SAME_PATH_M
    }
    coarse = {offset: misfit(offset) for offset in near}
    if not coarse:
        return None
    rough = min(coarse, key=coarse.__getitem__)
    best = min((rough + step / 10 for step in range(-10, 11)), key=misfit)
    least = misfit(best)
    if least > SAME_PATH_M:
        return None
    # While hovering every offset fits as well as the next, and the recording flag or the clock must decide.
    fitting = [start for start in starts if misfit(start) <= 1.5 * least + 1]
    if len(fitting) > 1 and by_clock is not None:
        fitting = [start for start in fitting if abs(zone_remainder_s(start - by_clock)) <= SAME_CLOCK_S]
    if len(fitting) == 1:
        return found(fitting[0], "the flight path and the length of the recording")
    if all(abs(offset - best) <= 3 or cost > 1.2 * least + 0.5 for offset, cost in coarse.items()):
        return found(best, "the flight path")
    if by_clock is not None and misfit(timed := best - zone_remainder_s(best - by_clock)) <= 1.5 * least + 1:
        return found(timed, "the flight path and the clock")
    return None


def _misfit_m(log: Track, probes: list[Pose], offset_s: float) -> float:
    total = 0.0
    for probe in probes:
        time_s = (probe.time_s or 0) + offset_s
        index = min(bisect_left(log.times, time_s), len(log.times) - 1)
        # Interpolating is slow, and gains nothing on a log with ten rows a second.
        logged = log.poses[index] if abs(log.times[index] - time_s) < 0.11 else log.pose_at(time_s)
        apart = distance_m(probe, logged)
        if apart is not None and probe.height_m is not None and logged.height_m is not None:
            apart += 2 * abs(probe.height_m - logged.height_m)
        total += 3 * SAME_PATH_M if apart is None else apart
    return total / len(probes)
