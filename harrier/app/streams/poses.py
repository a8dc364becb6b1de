"""Stores a stream's telemetry, and matches it to frames by time."""

import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from datetime import timedelta

from sqlalchemy import BigInteger, cast, func, insert, select
from sqlalchemy.orm import Session

from harrier.app.geo.pose import Pose
from harrier.app.store.columns import now
from harrier.app.streams.tables import Stream, StreamPose
from harrier.app.telemetry import Track
from harrier.app.telemetry.interpolate import between, held
from harrier.app.tracks.lines import Line, lines_of

STALE_S = 2.0  # a report further than this from a frame says nothing about it
STEP_S = 0.09  # at most about ten reports a second are kept
WINDOW_S = 60.0
_REST = [field.name for field in fields(Pose) if field.name not in ("time_s", "lat", "lon", "utc", "lens")]


def thinned(poses: Iterable[Pose], after_s: float = float("-inf")) -> Iterator[Pose]:
    for pose in poses:
        if abs((pose.time_s or 0) - after_s) >= STEP_S:
            after_s = pose.time_s or 0
            yield pose


def store_poses(db: Session, stream: Stream, poses: Iterable[Pose], log_id: str | None = None) -> None:
    rows = [
        {"stream_id": stream.id, "log_id": log_id, "time_s": pose.time_s, "lat": pose.lat, "lon": pose.lon}
        | {"rest": {name: value for name in _REST if (value := getattr(pose, name)) is not None}}
        for pose in poses
    ]
    if rows:
        db.execute(insert(StreamPose), rows)


def latest_fix(db: Session, stream: Stream) -> Pose | None:
    live = select(StreamPose).filter_by(stream_id=stream.id, log_id=None).where(StreamPose.lat.is_not(None))
    if stream.aircraft:
        live = live.where(StreamPose.time_s >= stream.aircraft["time_s"])
    else:  # an aircraft may report for an hour with no fix
        live = live.where(StreamPose.time_s >= stream.time_s_at(now()) - WINDOW_S)
    row = db.scalar(live.order_by(StreamPose.time_s.desc()).limit(1))
    return _pose(row) if row else None


def flown_lines(db: Session, stream: Stream) -> list[Line]:
    """From one pose a second, because every open map asks again and again."""
    last = select(func.max(StreamPose.id)).filter_by(stream_id=stream.id)
    chosen = StreamPose.id.in_(last.group_by(StreamPose.log_id, cast(StreamPose.time_s, BigInteger)))
    query = select(StreamPose.log_id, StreamPose.time_s, StreamPose.lat, StreamPose.lon).where(chosen)
    by_log: dict[str | None, list[Pose]] = {}
    for log_id, time_s, lat, lon in db.execute(query):
        by_log.setdefault(log_id, []).append(Pose(time_s, lat, lon))
    return [line for poses in by_log.values() for line in lines_of(Track(poses))]


class StreamTrack:
    """Reads a minute of telemetry at a time, so that it follows a live stream and never holds a whole day."""

    def __init__(self, db: Session, stream: Stream) -> None:
        self._engine = db.get_bind().engine.execution_options(writes=False)  # it outlives `db`
        self._stream_id, self._epoch = stream.id, stream.epoch or stream.created_at
        self._delay_s, self._follows_nose = stream.telemetry_delay_s, stream.camera_follows_nose
        self._zero = time.monotonic() - stream.time_s_at(now())
        self._known_s = 0.0, -1.0
        self._accounts: list[list[Pose]] = []

    def pose_at(self, frame_s: float) -> Pose | None:
        time_s = frame_s - self._delay_s
        if not self._known_s[0] <= time_s <= self._known_s[1]:
            self._read_from(time_s)
        poses = filter(None, (_at(account, time_s) for account in self._accounts))
        pose = min(poses, key=lambda each: (each.lat is None, each.pitch is None, each.yaw is None), default=None)
        if pose is None:
            return None
        yaw = pose.heading if pose.yaw is None and self._follows_nose else pose.yaw
        return replace(pose, time_s=frame_s, yaw=yaw, utc=self._epoch + timedelta(seconds=time_s))

    def _read_from(self, time_s: float) -> None:
        settled_s = time.monotonic() - self._zero - 2 * STALE_S
        near = StreamPose.time_s.between(time_s - STALE_S, time_s + WINDOW_S + STALE_S)
        query = select(StreamPose).filter_by(stream_id=self._stream_id).where(near).order_by(StreamPose.time_s)
        by_log: dict[str | None, list[Pose]] = {None: []}  # what came live is preferred to an equal log
        with Session(self._engine) as db:
            for row in db.scalars(query):
                by_log.setdefault(row.log_id, []).append(_pose(row))
        self._known_s, self._accounts = (time_s, min(time_s + WINDOW_S, settled_s)), list(by_log.values())


def _at(poses: Sequence[Pose], time_s: float) -> Pose | None:
    index = bisect_right(poses, time_s, key=lambda pose: pose.time_s or 0)
    near = [pose for pose in poses[max(0, index - 1) : index + 1] if abs((pose.time_s or 0) - time_s) <= STALE_S]
    if len(near) == 2:
        return between(near[0], near[1], time_s)
    return held(near[0], time_s) if near else None


def _pose(row: StreamPose) -> Pose:
    return Pose(row.time_s, row.lat, row.lon, **row.rest)
