"""Checks and conversions that several formats share."""

import math
from datetime import date

ORDINARY_FIX_ERROR_M = 3.0
METRES_PER_DEGREE = 111_320.0
FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
# No aircraft's height, range or angle comes near this; such a value marks damage or "unknown".
LARGEST_VALUE = 1e6
# Equivalent focal lengths of DJI's fixed lenses, and of its optical zooms at their ends.
_DJI_LENSES_MM = (22, 24, 28, 40, 52, 52.7, 58, 70, 113, 161, 162, 166, 168, 196, 405.3, 556.2)


def number(value: object) -> float | None:
    try:
        result = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None
    return result if abs(result) < LARGEST_VALUE else None


def position(lat: float | None, lon: float | None) -> tuple[float, float] | tuple[None, None]:
    """Aircraft write 0, 0 until they have a fix."""
    if lat is None or lon is None or not (abs(lat) <= 90 and abs(lon) <= 180) or abs(lat) + abs(lon) < 1e-4:
        return None, None
    return lat, lon


def is_plausible(day: date) -> bool:
    """A clock that was never set says 1970 or 2000."""
    return 2000 < day.year < 2200


def bearing(degrees: float | None) -> float | None:
    return None if degrees is None else round(degrees % 360, 9) % 360


def signed(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def metres_apart(lat_a: float, lon_a: float, lat_b: float, lon_b: float) -> float:
    """Close enough for telling whether two fixes agree."""
    return METRES_PER_DEGREE * math.hypot(lat_b - lat_a, signed(lon_b - lon_a) * math.cos(math.radians(lat_a)))


def rounding_error_m(decimals: int) -> float | None:
    """The error of a fix written with few decimals: four of them move in steps of 11 m."""
    if decimals > 4:
        return None
    return round(math.hypot(ORDINARY_FIX_ERROR_M, 0.65 * METRES_PER_DEGREE / 10**decimals), 1)


def hfov_of(focal_in_widths: float) -> float:
    return math.degrees(2 * math.atan2(0.5, focal_in_widths))


def before_zoom_mm(equivalent_mm: float, zoom: float) -> float:
    """Some DJI cameras, such as the Mavic 3T, state a focal length that has the digital zoom in it already."""
    is_lens = any(abs(equivalent_mm - lens) < 0.05 for lens in _DJI_LENSES_MM)
    is_zoomed_lens = any(abs(equivalent_mm / zoom / lens - 1) < 0.015 for lens in _DJI_LENSES_MM)
    return equivalent_mm / zoom if is_zoomed_lens and not is_lens else equivalent_mm


def equivalent_width_mm(aspect: float) -> float:
    """A 35 mm equivalent focal length keeps the diagonal, so the width it refers to depends on the sensor's shape."""
    return FULL_FRAME_DIAGONAL_MM * aspect / math.hypot(aspect, 1)
