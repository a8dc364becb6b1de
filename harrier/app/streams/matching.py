"""Whether a log is of the aircraft that sent a stream, and by how much their clocks differ.

Covering the same minutes proves nothing: another aircraft's log does too. The aircraft must also set off, stop and
turn when the picture does.
"""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from harrier.app.geo.earth import Floats, distance_m, wrap_degrees
from harrier.app.geo.pose import Pose
from harrier.app.pipeline.decode.motion import frames_moved
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.telemetry import Track

MAX_LAG_S = 15.0
LAG_STEP_S = 0.25
MIN_SHARED_S = 60.0
MIN_CHANGES = 4  # between slow and fast
MIN_LIKENESS = 0.8
# Lags this far from the best must fit this much worse, or the clocks' difference is not known.
DISTINCT_S, DISTINCT_LIKENESS = 5.0, 0.1
LOWEST_M, USUAL_HEIGHT_M = 10.0, 50.0


def lag_of(frames: Iterable[AnalysedFrame], track: Track, zero_s: float) -> float | None:
    """Seconds by which the picture follows a log whose time 0 is at `zero_s`. None unless they clearly agree."""
    times, paces = _picture_paces(frames)
    if not len(times) or track.times[-1] - track.times[0] < MIN_SHARED_S:
        return None
    log_times, log_paces = _log_paces(track)
    lags = np.arange(-MAX_LAG_S, MAX_LAG_S + LAG_STEP_S, LAG_STEP_S)
    expected = np.array([np.interp(times - zero_s - lag, log_times, log_paces, np.nan, np.nan) for lag in lags])
    shared = np.isfinite(expected).all(axis=0)
    expected, paces = expected[:, shared], paces[shared]
    if len(np.unique(times[shared].round())) < MIN_SHARED_S or not (np.ptp(paces) and np.ptp(expected, axis=1).all()):
        return None
    likeness = np.corrcoef(paces, expected)[0, 1:]
    best = likeness.argmax()
    changes = np.count_nonzero(np.diff(expected[best] > expected[best].mean()))
    rival = likeness[np.abs(lags - lags[best]) >= DISTINCT_S].max()
    clear = likeness[best] >= max(MIN_LIKENESS, rival + DISTINCT_LIKENESS) and changes >= MIN_CHANGES
    return float(lags[best]) if clear and 0 < best < len(lags) - 1 else None


def _picture_paces(frames: Iterable[AnalysedFrame]) -> tuple[Floats, Floats]:
    """A pace is the root of frames crossed in a second, so that one quick pan cannot outweigh a flight."""
    steps = [
        (frame.previous_s, frame.time_s, frames_moved(frame.motion, (frame.width, frame.height)))
        for frame in frames
        if frame.motion and frame.previous_s is not None
    ]
    starts, ends, moved = np.reshape(np.array(steps, float), (-1, 3)).T
    return (starts + ends) / 2, np.sqrt(moved / (ends - starts))


def _log_paces(track: Track) -> tuple[Floats, Floats]:
    seconds = np.arange(track.times[0], track.times[-1])
    poses = map(track.pose_at, seconds.tolist())
    return seconds[1:] - 0.5, np.sqrt([_frames_crossed(*pair) for pair in pairwise(poses)])


def _frames_crossed(before: Pose, after: Pose) -> float:
    """Roughly, for a picture as tall as the aircraft is high: many logs have no lens or camera angles."""
    if before.lat is None or before.lon is None or after.lat is None or after.lon is None:
        return math.nan
    flown_m = (
        distance_m((before.lat, before.lon), (after.lat, after.lon)) + _change(before.height_m, after.height_m) / 2
    )
    turned = _change(before.yaw, after.yaw) or _change(before.heading, after.heading)
    swung = abs(wrap_degrees(turned)) / 2 + _change(before.pitch, after.pitch)
    return flown_m / max(LOWEST_M, USUAL_HEIGHT_M if after.height_m is None else after.height_m) + math.radians(swung)


def _change(before: float | None, after: float | None) -> float:
    return 0 if before is None or after is None else abs(after - before)
