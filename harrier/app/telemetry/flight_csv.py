"""Airdata, Litchi and DJI flight-record CSV."""

import math
from datetime import timedelta
from statistics import fmean, median

from harrier.app.geo.pose import AltitudeDatum, Pose
from harrier.app.telemetry.log_times import TIME_COLUMNS, row_times
from harrier.app.telemetry.table import LATITUDES, LONGITUDES, Column, Table
from harrier.app.telemetry.track import TelemetryError, Track, recordings_of
from harrier.app.telemetry.values import bearing, number, position, rounding_error_m, signed

Values = list[float | None]

_HEIGHTS = ("osdheight", "heightabovetakeoff", "height", "ascent", "relativealtitude", "relalt")
_ALTITUDES = ("altitudeabovesealevel", "osdaltitude", "absolutealtitude", "absalt", "altitude", "alt")
_HEADINGS = ("osdyaw", "compassheading", "yaw", "heading")
_YAWS = ("gimbalyaw", "gimbalheading", "camerayaw", "gimbalyawraw")
_PITCHES = ("gimbalpitch", "camerapitch", "gimbalpitchraw")
_ROLLS = ("gimbalroll", "cameraroll", "gimbalrollraw")
_RECORDING = ("isvideo", "customisvideo", "cameraisvideo", "istakingvideo")
_SATELLITES = ("satellites", "osdgpsnum")
_LITCHI = ("istakingvideo", "gimbalpitchraw", "gimbalyawraw")
_WANTED = {*TIME_COLUMNS, *_HEIGHTS, *_ALTITUDES, *_HEADINGS, *_YAWS, *_PITCHES, *_ROLLS, *_RECORDING, *_SATELLITES}
_METRES_IN = dict.fromkeys(["", "m", "meter", "meters", "metre", "metres"], 1.0) | {"ft": 0.3048, "feet": 0.3048}
# Spreadsheets translate True.
_YES = {"recording", "start", "true", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "sant"}


def parse_csv(text: str) -> Track:
    table = Table(text, {*_WANTED, "hfov"})
    notes: list[str] = []
    places, fix_error = _places(table)
    times, clock = row_times(table, notes)
    is_litchi = any(column.name in _LITCHI for column in table.columns)
    heights, altitudes, datum = _heights(table, is_litchi, notes)
    headings, pitches, rolls = (_angles(table, names) for names in (_HEADINGS, _PITCHES, _ROLLS))
    if 0 in pitches and not any(pitches) and not any(_angles(table, _YAWS)) and len(set(headings)) > 1:
        notes.append("The gimbal's angles are 0 throughout, which some logs write in place of real ones.")
        yaws = pitches = rolls = table.numbers(None)
    else:
        yaws = _yaws(table, headings, pitches, notes)
    hfovs = [hfov if hfov and 0 < hfov < 180 else None for hfov in _angles(table, ("hfov",))]
    poses = [
        Pose(
            time_s=time_s,
            lat=lat,
            lon=lon,
            height_m=height,
            altitude_m=altitude,
            altitude_datum=None if altitude is None else datum,
            yaw=bearing(yaw),
            pitch=pitch,
            roll=roll,
            utc=clock + timedelta(seconds=time_s) if clock and clock.tzinfo else None,
            hfov=hfov,
            fix_error_m=None if lat is None else fix_error,
            heading=bearing(heading),
        )
        for time_s, (lat, lon), height, altitude, yaw, pitch, roll, hfov, heading in zip(
            times, places, heights, altitudes, yaws, pitches, rolls, hfovs, headings, strict=True
        )
        if time_s is not None
    ]
    flag = table.column(*_RECORDING)
    states = [
        (time_s, value == 1 or cell.lower() in _YES)
        for time_s, cell, value in zip(times, flag.cells if flag else [], table.numbers(flag), strict=False)
        if time_s is not None
    ]
    source = "Litchi log" if is_litchi else "DJI flight record" if table.column("osdlatitude") else "CSV flight log"
    return Track(poses, source, notes, clock and clock.replace(tzinfo=None), recordings_of(states))


def _places(table: Table) -> tuple[list[tuple[float, float] | tuple[None, None]], float | None]:
    lat_column, lon_column = table.column(*LATITUDES), table.column(*LONGITUDES)
    if lat_column is None or lon_column is None:
        raise TelemetryError("it has no row with a latitude and a longitude")
    lats, lons = table.numbers(lat_column), table.numbers(lon_column)
    for column, values, limit in ((lat_column, lats, 90), (lon_column, lons, 180)):
        if not any(value is not None and abs(value) <= limit for value in values):
            example = next(filter(None, column.cells))[:40]
            raise TelemetryError(f"its column {column.heading} holds “{example}” where decimal degrees belong")
    places = list(map(position, lats, lons))
    # Without satellites, loggers repeat the last position.
    counts = table.numbers(table.column(*_SATELLITES))
    if any(count and count >= 4 for count in counts):
        places = [(None, None) if n is not None and n < 4 else place for place, n in zip(places, counts, strict=True)]
    degrees = [value for place in places for value in place if value is not None]
    decimals = next((count for count in range(5) if all(round(value, count) == value for value in degrees)), 5)
    return places, rounding_error_m(decimals) if len(set(degrees)) > 2 or decimals == 4 else None


def _heights(table: Table, is_litchi: bool, notes: list[str]) -> tuple[Values, Values, AltitudeDatum | None]:
    height, altitude = table.column(*_HEIGHTS), table.column(*_ALTITUDES)
    if is_litchi and height is None:
        height, altitude = altitude, None
    heights, altitudes = _metres(table, height, notes), _metres(table, altitude, notes)
    if altitude and altitude.name == "osdaltitude":
        # Some exporters fill this column with the height above take-off again.
        differences = [abs(a - h) for a, h in zip(altitudes, heights, strict=True) if a is not None and h is not None]
        if differences and median(differences) < 1:
            altitudes = table.numbers(None)
    return heights, altitudes, "sea_level" if altitude and altitude.name == "altitudeabovesealevel" else None


def _metres(table: Table, column: Column | None, notes: list[str]) -> Values:
    if column and column.unit not in _METRES_IN:
        raise TelemetryError(f"its column {column.heading} is in neither metres nor feet")
    if column and not column.unit:
        notes.append(f"The column {column.heading} names no unit; it was read as metres.")
    values = table.numbers(column, _METRES_IN[column.unit] if column else 1)
    return [value and number(round(value, 4)) for value in values]


def _angles(table: Table, names: tuple[str, ...]) -> Values:
    column = table.column(*names)
    scale = math.degrees(1) if column and column.unit.startswith("rad") else 1
    values = table.numbers(column, 0.1 if column and column.name.endswith("raw") else scale)
    return [round(value, 6) if value is not None and abs(value) <= 720 else None for value in values]


def _yaws(table: Table, headings: Values, pitches: Values, notes: list[str]) -> Values:
    column, yaws = table.column(*_YAWS), _angles(table, _YAWS)
    pairs = [(yaw, nose) for yaw, nose in zip(yaws, headings, strict=True) if yaw is not None and nose is not None]
    if not pairs:
        if column is None and any(pitch is not None for pitch in pitches) and any(headings):
            notes.append("The log has no gimbal heading, so the camera is taken to face along the aircraft's nose.")
            return headings
        return yaws
    off_north, off_nose = [abs(signed(yaw)) for yaw, _ in pairs], [abs(signed(yaw - nose)) for yaw, nose in pairs]
    # On some aircraft Litchi's raw yaw counts from the nose, and so stays near 0 wherever the nose points.
    is_raw = column is not None and column.name == "gimbalyawraw" and median(off_north) < 10
    is_blank = not any(off_north) and len({nose for _, nose in pairs}) > 1
    if (is_raw or is_blank) and fmean(off_north) < fmean(off_nose):
        notes.append("The gimbal's yaw stays near 0 wherever the aircraft points, so it was counted from the nose.")
        return [None if yaw is None or nose is None else yaw + nose for yaw, nose in zip(yaws, headings, strict=True)]
    if (difference := median(off_nose)) > 10:
        notes.append(f"Gimbal and compass headings differ by about {difference:.0f}°. Check the heading on a landmark.")
    return yaws
