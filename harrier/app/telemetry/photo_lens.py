"""A photo's field of view and calibration. Lengths are in image widths, so resizing changes nothing."""

import math

from harrier.app.geo.pose import Lens
from harrier.app.telemetry.photo_tags import PhotoTags, dji
from harrier.app.telemetry.values import before_zoom_mm, equivalent_width_mm, hfov_of

FISHEYE_BELOW_MM = 12
# Every other camera's 3:2 and 16:9 pictures are cut from the full width of a 4:3 sensor.
_THREE_BY_TWO_SENSORS = {"FC6310", "FC6310S", "FC6310R", "FC6510", "FC6540", "L1D-20C", "FC3411", "ZENMUSEP1"}
_THREE_BY_TWO_SENSORS |= {"XT705", "XL705"}
# Thermal cameras give a true focal length, and often no equivalent one.
_THERMAL_SENSOR_WIDTH_MM = {
    **dict.fromkeys(["FLIR", "XT2", "ZENMUSEXT2", "XT S"], 10.88),
    **dict.fromkeys(["ZH20T", "ZENMUSEH20T", "M30T", "M3T", "M3TD", "M4T", "M4TD", "M2EA"], 7.68),
    **dict.fromkeys(["MAVIC2-ENTERPRISE-ADVANCED", "XT709", "XL709", "XL715", "BOSON 640"], 7.68),
}
_THERMAL_SIZES = {(640, 512), (1280, 1024), (336, 256), (320, 256)}
# A FLIR Boson 320 behind a 9.1 mm lens. Its photos carry the colour camera's calibration.
_SKYDIO_X2_THERMAL_FOCAL = 9.1 / 3.84


def is_thermal(tags: PhotoTags) -> bool:
    source = (tags.xmp.text(*dji("imagesource"), "drone-skydio:camerasource") or "").lower()
    return "infrared" in source or (bool(tags.make) and original_size(tags) in _THERMAL_SIZES)


def original_size(tags: PhotoTags) -> tuple[float, float]:
    width, height = tags.positive("ExifImageWidth"), tags.positive("ExifImageHeight")
    return (width, height) if width and height else tags.size_wh


def digital_zoom(tags: PhotoTags) -> float | None:
    zoom = tags.positive("DigitalZoomRatio")
    return zoom if zoom and zoom >= 1 else None


def is_fisheye(tags: PhotoTags) -> bool:
    return (tags.positive("FocalLengthIn35mmFilm") or math.inf) < FISHEYE_BELOW_MM and not is_thermal(tags)


def optics(tags: PhotoTags, notes: list[str]) -> tuple[float | None, Lens | None]:
    """The horizontal field of view, and the calibration where there is one."""
    if is_fisheye(tags):
        notes.append("The lens is a fisheye, whose field of view cannot be worked out from its focal length.")
        return None, None
    if (stated := tags.xmp.number("exif:camerahorizontalfov")) and 0 < stated < 170:
        return stated, None
    zoom = digital_zoom(tags) or 1
    if lens := _calibration(tags, zoom, notes):
        return hfov_of(lens.fx), lens
    focal = _nominal_focal(tags)
    return (hfov_of(focal * zoom) if focal else None), None


def _calibration(tags: PhotoTags, zoom: float, notes: list[str]) -> Lens | None:
    width, height = original_size(tags)
    # Some editors rewrite the pixel size when they shrink a photo; DJI's nominal centre still gives it away.
    width = 2 * (tags.xmp.number("drone-dji:calibratedopticalcenterx") or 0) or width
    dewarp = tags.xmp.numbers("drone-dji:dewarpdata")
    if len(dewarp) == 9 and tags.xmp.number("drone-dji:dewarpflag") != 1:
        pixels, distortion = dewarp[:4], dewarp[4:]
    elif focal := tags.xmp.number("drone-skydio:calibratedfocallength/x"):
        centre_x = tags.xmp.number("drone-skydio:calibratedopticalcenter/x") or width / 2
        centre_y = tags.xmp.number("drone-skydio:calibratedopticalcenter/y") or height / 2
        # The centre is measured on the whole 4:3 sensor, also for a 16:9 picture.
        sensor_height = height if width / height < 1.4 else width * 3 / 4
        focal_y = tags.xmp.number("drone-skydio:calibratedfocallength/y") or focal
        pixels = [focal, focal_y, centre_x - width / 2, centre_y - sensor_height / 2]
        radial = tags.xmp.numbers("drone-skydio:dewarpdata")
        distortion = [*radial[:2], 0.0, 0.0, radial[2]] if len(radial) == 3 else []
    else:
        return None
    fx, fy, cx, cy = (value / width for value in pixels)
    nominal = _nominal_focal(tags) or fx
    if not (fx > 0.2 and 0.9 < fy / fx < 1.1 and 0.8 < fx / nominal < 1.25 and math.hypot(cx, cy) < 0.1):
        notes.append("The lens calibration cannot belong to a picture of this size and was ignored.")
        return None
    return Lens(fx * zoom, fy * zoom, cx * zoom, cy * zoom, *distortion)


def _nominal_focal(tags: PhotoTags) -> float | None:
    width, height = original_size(tags)
    focal_mm, equivalent_mm = tags.positive("FocalLength"), tags.positive("FocalLengthIn35mmFilm")
    if is_thermal(tags):
        if tags.make == "SKYDIO" and tags.model.startswith("X2"):
            return _SKYDIO_X2_THERMAL_FOCAL
        if focal_mm and (sensor_mm := _THERMAL_SENSOR_WIDTH_MM.get(tags.model)):
            return focal_mm / (5.712 if width == 336 else sensor_mm)
    if equivalent_mm:
        if tags.make == "DJI":
            equivalent_mm = before_zoom_mm(equivalent_mm, digital_zoom(tags) or 1)
        long_side = max(width, height)
        aspect = long_side / min(width, height)
        if tags.model in _THREE_BY_TWO_SENSORS:
            long_side_mm = 24 * min(aspect, 1.5)
        else:
            long_side_mm = equivalent_width_mm(min(aspect, 4 / 3) if aspect > 1.55 or tags.make == "DJI" else aspect)
        return equivalent_mm / long_side_mm * long_side / width
    per_unit = tags.positive("FocalPlaneXResolution")
    unit_mm = {2: 25.4, 3: 10.0, 4: 1.0}.get(int(tags.positive("FocalPlaneResolutionUnit") or 2))
    # Editors put 72 dots an inch here, which would make the sensor a metre wide.
    if focal_mm and per_unit and unit_mm and width / per_unit * unit_mm < 60:
        return focal_mm * per_unit / (width * unit_mm)
    return None
