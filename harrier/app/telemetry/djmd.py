"""The protobuf track that newer DJI aircraft write into the MP4. Field numbers follow ExifTool's DJI tables."""

import math
import re
import struct
from dataclasses import dataclass
from datetime import UTC, datetime

from harrier.app.geo.pose import Pose
from harrier.app.telemetry.clocks import readings, start_of
from harrier.app.telemetry.rotation import angles_of
from harrier.app.telemetry.track import TelemetryError, Track, dated
from harrier.app.telemetry.values import bearing, number, position

Message = dict[int, int | bytes]


@dataclass(frozen=True)
class Layout:
    aircraft: int = 3  # the section of a frame that holds position and attitude
    has_gimbal: bool = True
    has_quaternion: bool = False  # for a gimbal that gives no angles
    has_height: bool = True
    has_zoom: bool = False
    in_degrees: bool = False  # whatever the units field says


# Each model has its own schema, and a guess would give a wrong position.
_LAYOUTS = {
    **dict.fromkeys(["air3", "air3s", "mini4_pro", "wm261", "wa345e"], Layout()),
    **dict.fromkeys(["wm265e", "pm320"], Layout(has_zoom=True)),
    "mavic4": Layout(in_degrees=True),
    "mini5pro": Layout(has_gimbal=False, has_quaternion=True, has_height=False, in_degrees=True),
    "avata2": Layout(aircraft=4, has_gimbal=False),
    "dji_neo": Layout(aircraft=4, has_gimbal=False, has_height=False),
}


def schema_of(sample: bytes) -> str | None:
    """The first sample of a djmd track names its schema."""
    found = re.search(rb"dvtm_([\w-]{1,40})\.proto", sample)
    return found[1].decode() if found else None


class DjmdReader:
    def __init__(self, schema: str) -> None:
        if schema.lower() not in _LAYOUTS:
            raise TelemetryError(f"its djmd track has a layout that is not known ({schema}); use the .SRT or a log")
        self._layout = _LAYOUTS[schema.lower()]
        self._poses: list[Pose] = []
        self._stamps: list[tuple[float, datetime]] = []

    def add(self, sample: bytes, time_s: float) -> None:
        layout = self._layout
        frame = _child(_fields(sample), 3)
        if not frame:
            return
        aircraft = _child(frame, layout.aircraft)
        gps = _child(aircraft, 4)
        point = _child(gps, 1)
        lat, lon = _real(point.get(2)), _real(point.get(3))
        if lat is not None and lon is not None and not (layout.in_degrees or point.get(1)):
            lat, lon = math.degrees(lat), math.degrees(lon)
        lat, lon = position(lat, lon)
        # Protobuf leaves out a zero, so inside a group that is present a missing value is 0.
        height = _real(_child(aircraft, 5).get(1, bytes(4))) if layout.has_height and 5 in aircraft else None
        altitude = _scaled(gps, 2, 1000) if 2 in gps else None
        yaw, pitch, roll = _camera_angles(_child(frame, 4), layout)
        attitude = _child(aircraft, 3)
        zoom = _real(_child(_child(frame, 2), 6).get(1)) if layout.has_zoom else None
        self._poses.append(
            Pose(
                time_s=time_s,
                lat=lat,
                lon=lon,
                height_m=height and number(height / 1000),
                altitude_m=altitude,
                altitude_datum=None if altitude is None else "sea_level",
                yaw=bearing(yaw),
                pitch=pitch,
                roll=roll,
                heading=bearing(_scaled(attitude, 3, 10)) if attitude else None,
                zoom=zoom if zoom and 1 <= zoom < 1000 else None,
            )
        )
        if len(self._stamps) < 120 and isinstance(stamp := _child(gps, 6).get(1), bytes):
            self._stamps += [(time_s, time.replace(tzinfo=UTC)) for time in readings(stamp.decode("latin-1"))[:1]]

    def track(self) -> Track:
        start = start_of(self._stamps)
        return Track(dated(self._poses, start) if start else self._poses, "DJI djmd track")


def _camera_angles(mount: Message, layout: Layout) -> tuple[float | None, float | None, float | None]:
    if layout.has_gimbal and (gimbal := _child(mount, 3)):
        return _scaled(gimbal, 3, 10), _scaled(gimbal, 1, 10), _scaled(gimbal, 2, 10)
    if layout.has_quaternion:
        parts = _child(mount, 4)
        w, x, y, z = (_real(parts.get(field)) or 0.0 for field in (1, 2, 3, 4))
        if abs(math.hypot(w, x, y, z) - 1) < 0.01:
            return angles_of((w, x, y, z))
    return None, None, None


def _child(message: Message, field: int) -> Message:
    value = message.get(field)
    return _fields(value) if isinstance(value, bytes) else {}


def _fields(data: bytes) -> Message:
    """One level of a protobuf message; empty if it is damaged."""
    fields: Message = {}
    at = 0
    try:
        while at < len(data):
            key, at = _varint(data, at)
            if key & 7 == 0:
                fields[key >> 3], at = _varint(data, at)
                continue
            size, at = _varint(data, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
            fields[key >> 3] = data[at : at + size]
            at += size
    except LookupError:
        return {}
    return fields if at == len(data) else {}


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (data[at] & 0x7F) << shift
        at += 1
        if data[at - 1] < 0x80:
            return value, at
    raise IndexError


def _real(value: int | bytes | None) -> float | None:
    if not isinstance(value, bytes) or len(value) not in (4, 8):
        return None
    return float(struct.unpack("<f" if len(value) == 4 else "<d", value)[0])


def _scaled(message: Message, field: int, divisor: int) -> float | None:
    value = message.get(field, 0)
    # Negative numbers come as 32 or 64 bits of two's complement.
    return ((value + 2**31) % 2**32 - 2**31) / divisor if isinstance(value, int) else None
