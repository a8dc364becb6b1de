"""How far above the ground a camera was, from the best evidence that its pose holds."""

import math
from dataclasses import dataclass, replace

import numpy as np

from harrier.app.geo.corrections import Level
from harrier.app.geo.earth import RADIUS_M, Floats, LatLon, distance_m, to_degrees, to_metres
from harrier.app.geo.geoid import geoid_height_m
from harrier.app.geo.ground import TYPICAL_SLOPE, FlatGround, ModelledGround
from harrier.app.geo.mosaic import PUBLIC_MODEL_CELL_M, Heights
from harrier.app.geo.pose import AltitudeDatum, Pose
from harrier.app.geo.position import NoPosition
from harrier.app.geo.takeoff import LOWEST_M, NEAR_M, USUAL_CEILING_M, ground_around, likely_elevation
from harrier.app.geo.uncertainty import has_rtk_fix

# One standard deviation.
_BAROMETER_M = 1.5  # drift over a flight
_RTK_ALTITUDE_M = 0.3  # mostly the geoid's
_GPS_ALTITUDE_M = 8.0
_PRESSURE_ALTITUDE_M = 50.0  # the weather moves it this much
_LASER_M = 0.5
_TAKEOFF_SPOT = np.array([[0, 5, -5, 0, 0], [0, 0, 0, 5, -5]])  # metres: where a take-off point may really be

_BOTH = 0.6  # of the gap between two readings, for a radius that holds either
_STEEPEST_CLIMB = 0.5  # of the ground between pilot and aircraft


@dataclass(frozen=True)
class Footing:
    ground: FlatGround | ModelledGround
    height_error_m: float
    basis: str


@dataclass(frozen=True)
class _Elevation:
    """The camera's, in the terrain model's datum."""

    metres: float
    error_m: float
    source: str


def footing(
    pose: Pose, forward: Floats, terrain: Heights | None, takeoff: LatLon | None, level: Level | None = None
) -> Footing | NoPosition:
    origin = (pose.lat or 0, pose.lon or 0)
    laser_end = forward * pose.range_m if pose.range_m else None
    if terrain is None:
        return _on_flat_ground(pose, origin, laser_end, takeoff, level)
    pose = _with_height(pose, terrain, origin)
    camera = (
        _from_laser(terrain, pose, origin, laser_end)
        or _from_landmark(terrain, pose, level)
        or _from_takeoff(terrain, pose, takeoff)
        or _from_rtk(terrain, pose, origin)
        or _from_ground_nearby(terrain, pose, origin, takeoff)
        or _from_altitude(terrain, pose, origin)
    )
    if camera is None:
        if pose.height_m is None:
            return NoPosition("The telemetry has no height.")
        return NoPosition("The terrain model does not cover the flight, or puts the aircraft under the ground.")
    if camera.metres < terrain.elevation(*origin):
        return NoPosition(f"The {camera.source} puts the aircraft under the terrain model's ground.")
    return Footing(ModelledGround(terrain, origin, camera.metres), camera.error_m, f"terrain model, {camera.source}")


def _on_flat_ground(
    pose: Pose, origin: LatLon, laser_end: Floats | None, takeoff: LatLon | None, level: Level | None
) -> Footing | NoPosition:
    if laser_end is not None and -laser_end[2] >= LOWEST_M:
        ground = FlatGround(-laser_end[2], (laser_end[0], laser_end[1]), 0)
        return Footing(ground, _LASER_M, "laser range, flat ground around it")
    if pose.height_m is None:
        hint = "" if pose.altitude_m is None else " Add a terrain model to use its altitude."
        return NoPosition(f"The telemetry has no height above take-off.{hint}")
    if level and (drop_m := pose.height_m + level.takeoff_above_m) >= LOWEST_M:
        east, north = to_metres(origin, level.lat, level.lon)
        ground = FlatGround(drop_m, (float(east), float(north)), 0)
        return Footing(ground, math.hypot(_BAROMETER_M, level.error_m), "flat ground at a landmark's height")
    if pose.height_m < LOWEST_M:
        return NoPosition("The aircraft was no higher than its take-off point. Add a terrain model.")
    # Height beyond the usual ceiling may well be the hillside's.
    climb_m = max(pose.height_m - USUAL_CEILING_M, 0)
    if takeoff:
        east, north = to_metres(origin, *takeoff)
        ground = FlatGround(pose.height_m, (float(east), float(north)), 0)
        climb_m = min(climb_m, _STEEPEST_CLIMB * math.hypot(east, north))
    else:
        ground = FlatGround(pose.height_m, (0, 0), NEAR_M)
    return Footing(ground, math.hypot(_BAROMETER_M, _BOTH * climb_m), "flat ground at take-off height")


def _with_height(pose: Pose, terrain: Heights, origin: LatLon) -> Pose:
    """A lone altitude that is far under the ground counts from take-off."""
    if pose.height_m is not None or pose.altitude_m is None or pose.altitude_datum or pose.time_s is None:
        return pose
    is_height = pose.altitude_m < terrain.elevation(*origin) - 4 * _PRESSURE_ALTITUDE_M
    return replace(pose, height_m=pose.altitude_m, altitude_m=None) if is_height and 0 < pose.altitude_m < 500 else pose


def _from_laser(terrain: Heights, pose: Pose, origin: LatLon, end: Floats | None) -> _Elevation | None:
    if end is None or math.isnan(struck := float(terrain.elevation(*to_degrees(origin, end[0], end[1])))):
        return None
    metres = struck - (end[0] ** 2 + end[1] ** 2) / (2 * RADIUS_M) - end[2]
    # A KLV range is often worked out from the sender's own idea of the ground, and then the altitude disagrees.
    reported = _from_altitude(terrain, pose, origin) if pose.height_m is None else None
    if reported and (gap := abs(reported.metres - metres)) > 3 * reported.error_m:
        return _Elevation(metres, _BOTH * gap, "range that disagrees with the altitude")
    return _Elevation(metres, _LASER_M, "laser range")


def _from_takeoff(terrain: Heights, pose: Pose, takeoff: LatLon | None) -> _Elevation | None:
    if takeoff is None or pose.height_m is None:
        return None
    spot = terrain.elevation(*to_degrees(takeoff, *_TAKEOFF_SPOT))
    if math.isnan(spot[0]):
        return None
    error = math.hypot(_BAROMETER_M, terrain.error_m, np.nanstd(spot))
    return _Elevation(float(spot[0]) + pose.height_m, error, "height above take-off")


def _from_landmark(terrain: Heights, pose: Pose, level: Level | None) -> _Elevation | None:
    if level is None or (found := _from_takeoff(terrain, pose, (level.lat, level.lon))) is None:
        return None
    error = math.hypot(found.error_m, level.error_m)
    return _Elevation(found.metres + level.takeoff_above_m, error, "height from a landmark")


def _from_rtk(terrain: Heights, pose: Pose, origin: LatLon) -> _Elevation | None:
    """Few models name their datum. The right one has ground at the height from which the aircraft took off."""
    if pose.altitude_m is None or not has_rtk_fix(pose):
        return None
    own = pose.altitude_datum or "ellipsoid"
    if terrain.datum:
        return _Elevation(_convert(pose.altitude_m, own, terrain.datum, origin), _RTK_ALTITUDE_M, "RTK altitude")
    drone_survey = terrain.drone_survey  # made from photos like this one, and so in their datum
    datums: list[AltitudeDatum] = [own, "sea_level"] if drone_survey else ["sea_level", own]
    altitudes = {datum: _convert(pose.altitude_m, own, datum, origin) for datum in datums}
    gap = max(altitudes.values()) - min(altitudes.values())
    ground = ground_around(terrain, origin)
    if pose.height_m is not None and len(ground):
        slack = _BAROMETER_M + 2 * terrain.error_m
        altitudes = {d: m for d, m in altitudes.items() if ground[0] - slack < m - pose.height_m < ground[-1] + slack}
        if not altitudes:  # a base station on an unsurveyed point, or a model with a datum of its own
            return None
    datum, metres = next(iter(altitudes.items()))
    could_be_either = len(altitudes) > 1 and not drone_survey and terrain.cell_m < PUBLIC_MODEL_CELL_M
    # The usual reading may have failed only because the pilot stood further away.
    doubt = _BOTH * gap if could_be_either or datum != datums[0] else 0
    reading = "ellipsoidal" if datum == "ellipsoid" else "above sea level"
    return _Elevation(metres, math.hypot(_RTK_ALTITUDE_M, doubt), f"RTK altitude (model taken as {reading})")


def _from_ground_nearby(terrain: Heights, pose: Pose, origin: LatLon, takeoff: LatLon | None) -> _Elevation | None:
    if pose.height_m is None:
        return None
    reported = _from_altitude(terrain, pose, origin)
    likely = likely_elevation(terrain, origin, pose.height_m, reported.metres if reported else None)
    if likely is None:
        return None
    metres, spread_m = likely
    off_model_m = TYPICAL_SLOPE * distance_m(origin, takeoff) if takeoff else 0
    # Too high both for a search and for its own altitude: it took off from lower ground than any that was tried.
    above_ceiling_m = metres - float(terrain.elevation(*origin)) - USUAL_CEILING_M
    unexplained_m = max(0, min(metres - reported.metres, 2 * above_ceiling_m)) if reported else 0
    error = math.hypot(spread_m, off_model_m, _BOTH * unexplained_m, _BAROMETER_M)
    return _Elevation(metres, error, "height above an estimated take-off point")


def _from_altitude(terrain: Heights, pose: Pose, origin: LatLon) -> _Elevation | None:
    if pose.altitude_m is None:
        return None
    metres = _convert(pose.altitude_m, pose.altitude_datum or "sea_level", terrain.datum or "sea_level", origin)
    # An altitude beside a height above take-off tends to be the barometer's, as is the lone one in subtitles.
    is_lone = pose.altitude_datum is None and pose.time_s is not None
    error = _PRESSURE_ALTITUDE_M if pose.height_m is not None or is_lone else _GPS_ALTITUDE_M
    if pose.altitude_datum is None:
        error = math.hypot(error, _GPS_ALTITUDE_M, _BOTH * geoid_height_m(*origin))
    return _Elevation(metres, error, "reported altitude")


def _convert(altitude_m: float, source: AltitudeDatum, target: AltitudeDatum, place: LatLon) -> float:
    if source == target:
        return altitude_m
    return altitude_m + geoid_height_m(*place) * (1 if target == "ellipsoid" else -1)
