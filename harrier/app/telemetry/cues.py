"""What DJI and Autel write in a subtitle cue.

Each field is read down the whole file at once, which is what keeps an hour of per-frame cues quick.
"""

import re
from datetime import datetime, timedelta
from functools import lru_cache

from harrier.app.geo.pose import LatLon, Pose
from harrier.app.telemetry.track import TelemetryError, Track
from harrier.app.telemetry.values import (
    bearing,
    before_zoom_mm,
    equivalent_width_mm,
    hfov_of,
    metres_apart,
    position,
    rounding_error_m,
)

Column = list[float | None]

# The look-ahead refuses a number that the end of the file has cut short.
_NUMBER = r"([-+]?\d{1,6}(?:\.\d{1,20})?)(?=[^\d.])"
_IS = r" {0,3}[:=] {0,3}"
_COORDINATE = r" ?(?:([NSEW]) ?: ?)?([-+]?\d{1,3}\.-?\d{1,20}|0) ?°? ?([NSEW])? ?"
_GPS = re.compile(rf"(?:GPS|RTK) ?[:(]{_COORDINATE},{_COORDINATE}(?:,[^,)\n]{{0,20}}?(M)? ?)?\)")
_HOME = re.compile(rf"HOME ?\({_COORDINATE},{_COORDINATE}(?:,[^,)\n]{{0,20}}?(M)? ?)?\)")
# Debugging cues also give the height of the focus rectangle, as H:0.
_HEIGHT = r"(?<![\w.]H)(?:[ =]|:(?= ?[-+\d.]{1,12}m)) ?"
# Autel's third value is an altitude where it has a unit. DJI's counts satellites.
_AUTEL_ALTITUDE = r" ?\([EW]:[^,]{1,30},[^,]{1,30}, ?(?=[-+\d.]{1,12}m)"
_HOME_WITHIN_M = 30_000
_CLOCK = re.compile(r"(20\d\d)[-./](\d\d?)[-./](\d\d?)[ T]+(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d{3}))?")
_ANGLE = r" ?[-+]?[\d.]{1,12}[^,)\d]{0,3},"
# Video takes the full width of what is nearly always a 4:3 sensor.
_VIDEO_WIDTH_MM = equivalent_width_mm(4 / 3)


class _Cues:
    def __init__(self, bodies: list[str]) -> None:
        self.bodies = bodies
        self.text = "".join(bodies)

    def words(self, *spellings: tuple[str, str]) -> list[str | None]:
        """Each cue's value under the first spelling it has. A spelling is a key and the pattern up to its number."""
        values: list[str | None] = [None] * len(self.bodies)
        for key, separator in spellings:
            if None in values and key in self.text:
                search = re.compile(re.escape(key) + separator + _NUMBER).search
                values = [
                    value or (found[1] if (found := search(body)) else None)
                    for value, body in zip(values, self.bodies, strict=True)
                ]
        return values

    def numbers(self, *spellings: tuple[str, str]) -> Column:
        return [float(word) if word else None for word in self.words(*spellings)]


def track_of_cues(times: list[float], bodies: list[str], source: str) -> Track:
    cues = _Cues(bodies)
    lats, lons, errors = _positions(cues)
    heights = cues.numbers(("rel_alt", _IS), ("BAROMETER", r" ?[:(] ?"), ("ReH", _IS), ("Hb", _IS), ("H", _HEIGHT))
    above_sea = cues.numbers(("abs_alt", _IS))
    unreferenced = cues.numbers(("altitude", _IS), ("GPS", _AUTEL_ALTITUDE))
    yaws = cues.numbers(("gb_yaw", _IS), ("G.PRY", r" ?\(" + _ANGLE * 2 + " ?"))
    pitches = cues.numbers(("gb_pitch", _IS), ("G.PRY", r" ?\( ?"))
    rolls = cues.numbers(("gb_roll", _IS), ("G.PRY", r" ?\(" + _ANGLE + " ?"))
    headings = cues.numbers(("F.PRY", r" ?\(" + _ANGLE * 2 + " ?"), ("drone_yaw", _IS), ("Drone: Yaw", _IS))
    zooms = [_zoom(ratio) if ratio else None for ratio in cues.numbers(("dzoom_ratio", _IS), ("DZOOM", r":? ?"))]
    hfovs = map(_hfov, cues.words(("focal_len", _IS)), zooms)
    columns = (
        times,
        lats,
        lons,
        errors,
        heights,
        above_sea,
        unreferenced,
        yaws,
        pitches,
        rolls,
        headings,
        zooms,
        hfovs,
    )
    poses = [
        Pose(
            time_s,
            lat,
            lon,
            height,
            altitude if sea is None else sea,
            None if sea is None else "sea_level",
            yaw and bearing(yaw),
            pitch,
            roll,
            hfov=hfov,
            fix_error_m=error,
            heading=heading and bearing(heading),
            zoom=zoom,
        )
        for time_s, lat, lon, error, height, sea, altitude, yaw, pitch, roll, heading, zoom, hfov in zip(
            *columns, strict=True
        )
    ]
    track = Track(poses, source, clock=_clock(times, bodies), takeoff=_home(cues, poses))
    if track.clock is None and not any(map(track.has, ("lat", "height_m", "altitude_m", "pitch"))):
        raise TelemetryError("its subtitles hold no drone telemetry: no GPS position, height or camera angles")
    if any(unreferenced):
        track.notes.append("The subtitles do not say whether their altitude is above take-off or above sea level.")
    if any(errors):
        track.notes.append("Coordinates have only four decimals, so positions move in steps of up to 11 m.")
    return track


def _positions(cues: _Cues) -> tuple[Column, Column, Column]:
    lats = cues.numbers(("latitude", _IS))
    lons = cues.numbers(("longitude", _IS), ("longtitude", _IS))
    errors: Column = [None] * len(lats)
    for index, body in enumerate(cues.bodies):
        if lats[index] is None and (gps := _GPS.search(body)):
            lats[index], lons[index] = _gps_pair(gps)
            errors[index] = rounding_error_m(max(len(gps[group].partition(".")[2].lstrip("-")) for group in (2, 5)))
        lats[index], lons[index] = position(lats[index], lons[index])
        if lats[index] is None:
            errors[index] = None
    return lats, lons, errors


def _home(cues: _Cues, poses: list[Pose]) -> LatLon | None:
    """The aircraft sets its home point where it takes off. One that moves is following the pilot."""
    homes = {position(*_gps_pair(found)) for found in _HOME.finditer(cues.text)} - {(None, None)}
    first = next((pose for pose in poses if pose.lat is not None), None)
    lat, lon = homes.pop() if len(homes) == 1 else (None, None)
    if lat is None or lon is None or first is None:
        return None
    return (lat, lon) if metres_apart(lat, lon, first.lat or 0, first.lon or 0) < _HOME_WITHIN_M else None


def _gps_pair(gps: re.Match[str]) -> tuple[float, float]:
    """Longitude comes first, except on the Matrice 300, whose third value ends in M."""
    first_side, second_side = gps[1] or gps[3], gps[4] or gps[6]
    first, second = _coordinate(gps[2], first_side), _coordinate(gps[5], second_side)
    if first_side:
        latitude_first = first_side in "NS"
    elif max(abs(first), abs(second)) > 90:
        latitude_first = abs(first) <= 90
    else:
        latitude_first = bool(gps[7])
    return (first, second) if latitude_first else (second, first)


def _coordinate(digits: str, side: str | None) -> float:
    # One Autel firmware writes -117.-9605, and so 0.-5 just west of Greenwich.
    size = abs(float(digits.replace(".-", ".")))
    return -size if "-" in digits or side in ("S", "W") else size


def _zoom(ratio: float) -> float | None:
    ratio = ratio / 10_000 if ratio >= 10_000 else ratio
    return ratio if ratio >= 1 else None


@lru_cache(maxsize=256)
def _hfov(focal: str | None, zoom: float | None) -> float | None:
    if focal is None or float(focal) <= 0:
        return None
    # Older aircraft write tenths of a millimetre, and no decimal point.
    focal_mm = float(focal) if "." in focal or float(focal) < 100 else float(focal) / 10
    return hfov_of(before_zoom_mm(focal_mm, zoom or 1) * (zoom or 1) / _VIDEO_WIDTH_MM)


def _clock(times: list[float], bodies: list[str]) -> datetime | None:
    for time_s, body in zip(times[:5], bodies, strict=False):
        if found := _CLOCK.search(body):
            year, month, day, hour, minute, second, milliseconds = map(int, found.groups("0"))
            try:
                reading = datetime(year, month, day, hour, minute, second)  # noqa: DTZ001
            except ValueError:
                continue
            return reading + timedelta(milliseconds=milliseconds, seconds=-time_s)
    return None
