"""A photo's pose, from the EXIF and XMP of DJI, Autel, Skydio, Parrot, Teal and senseFly cameras."""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from harrier.app.geo.pose import AltitudeDatum, Pose
from harrier.app.telemetry.photo_lens import digital_zoom, is_fisheye, is_thermal, optics, original_size
from harrier.app.telemetry.photo_tags import PhotoTags, dji, read_tags
from harrier.app.telemetry.rotation import compose
from harrier.app.telemetry.text import naming
from harrier.app.telemetry.track import what_is_missing
from harrier.app.telemetry.values import bearing, signed

Angles = tuple[float | None, float | None, float | None]

_AXES = ("yaw", "pitch", "roll")
_ANGLE_NAMES = (*dji("gimbal{}degree"), "drone-skydio:cameraorientationned/{}", "drone-parrot:camera{}degree")
_HEADING_NAMES = (*dji("flightyawdegree"), "drone-skydio:vehicleorientationned/yaw", "exif:platformyaw")
_MODELS_WITHOUT_ANGLES = {"FC7303": "Mini 2", "FC3682": "Mini 3"}
_ROTATING_VIEWERS = re.compile(r"windows photo|microsoft[ .]photos", re.I)
_WIDEST_FRAME = 1.95  # cinema 4K is 1.9 times as wide as it is high
_RTK_FIXED, _RTK_FLOAT = 50, range(32, 50)


@dataclass(frozen=True)
class Photo:
    pose: Pose  # of the pixels as stored, before any EXIF orientation is applied
    notes: list[str]
    size_wh: tuple[int, int]
    camera: str | None  # make and model
    serial: str | None
    clock: datetime | None  # the camera's own; its zone is unknown
    thermal: bool  # as far as the tags tell

    @property
    def camera_id(self) -> str | None:
        return " ".join(filter(None, (self.camera, self.serial))) or None


def read_photo(path: str | Path) -> Photo:
    """Raises only where the file is no photo. One without tags has a pose of Nones, and notes."""
    with naming(Path(path)):
        return photo_of(read_tags(Path(path)))


def photo_of(tags: PhotoTags) -> Photo:
    notes: list[str] = []
    lat, lon = tags.position()
    yaw, pitch, roll = _angles(tags, notes)
    hfov, lens = optics(tags, notes)
    range_m = _laser_range_m(tags)
    (width, height), (first_width, first_height) = tags.size_wh, original_size(tags)
    turned = (width - height) * (first_width - first_height) < 0
    if turned or _ROTATING_VIEWERS.search(tags.text("Software")):
        notes.append("A photo viewer has saved this photo and may have rotated it, so its yaw and roll are not used.")
        yaw = roll = lens = None
        if turned or height > width:
            hfov = None
    elif height > width and roll and 80 < abs(roll) < 100:
        # The gimbal turned on its side for a portrait, and the camera has already stood the pixels upright.
        roll -= math.copysign(90, roll)
    reshaped = not turned and abs(width / height * first_height / first_width - 1) > 0.02
    cropped = reshaped or (tags.xmp.text("crs:hascrop") or "").lower() == "true"
    stitched = tags.xmp.text("gpano:projectiontype") or max(width, height) > _WIDEST_FRAME * min(width, height)
    if cropped or stitched:
        change = "has been cropped" if cropped else "is a panorama"
        notes.append(f"The photo {change}, so where its pixels point is unknown. Use the original.")
        yaw = pitch = roll = hfov = lens = range_m = None
    altitude = tags.altitude_m()
    pose = Pose(
        lat=lat,
        lon=lon,
        height_m=_height_m(tags),
        altitude_m=altitude,
        altitude_datum=None if altitude is None else _datum(tags),
        yaw=bearing(yaw),
        pitch=pitch,
        roll=roll,
        utc=tags.utc(),
        hfov=hfov,
        lens=lens,
        range_m=range_m,
        fix_error_m=None if lat is None else _rtk_error_m(tags),
        heading=bearing(tags.xmp.number(*_HEADING_NAMES)),
        zoom=digital_zoom(tags),
        fisheye=is_fisheye(tags),
    )
    camera = f"{tags.text('Make')} {tags.text('Model')}".strip() or None
    serial = tags.xmp.text("drone-dji:droneserialnumber") or tags.text("BodySerialNumber") or None
    return Photo(pose, notes + what_is_missing([pose]), tags.size_wh, camera, serial, tags.clock(), is_thermal(tags))


def _angles(tags: PhotoTags, notes: list[str]) -> Angles:
    if aircraft := _MODELS_WITHOUT_ANGLES.get(tags.model):
        notes.append(f"The DJI {aircraft} does not record its real camera angles.")
        return None, None, None
    for name in (*_ANGLE_NAMES, "exif:camera{}", "camera:{}"):
        yaw, pitch, roll = (tags.xmp.number(name.format(axis)) for axis in _AXES)
        if pitch is None:
            continue
        if name == "camera:{}" and not _is_parrot_fisheye(tags):
            # Older Autel firmware and mapping cameras count pitch from straight down.
            if yaw is None:
                return None, pitch - 90, None
            return compose((yaw, pitch, roll or 0), (0, -90, 0))
        if yaw == pitch == 0 and not roll and tags.make == "DJI":
            notes.append("The camera angles are all exactly 0, which some DJI aircraft write in place of real ones.")
            break
        return yaw, pitch, signed(roll) if roll and abs(roll) > 180 else roll
    return None, None, None


def _is_parrot_fisheye(tags: PhotoTags) -> bool:
    return tags.model.startswith(("DISCO", "BEBOP"))


def _height_m(tags: PhotoTags) -> float | None:
    height = tags.xmp.number(*dji("relativealtitude"))
    if height is None and not _is_parrot_fisheye(tags):
        return tags.xmp.number("camera:abovegroundaltitude")
    return height


def _laser_range_m(tags: PhotoTags) -> float | None:
    distance = tags.xmp.number(*dji("lrftargetdistance"))
    measured = (tags.xmp.text(*dji("lrfstatus")) or "normal").lower() == "normal"
    return distance if measured and distance and distance > 0 else None


def _rtk_error_m(tags: PhotoTags) -> float | None:
    """AltitudeType says RtkAlt even on aircraft without RTK, so only the solution's own flag counts."""
    flag = tags.xmp.number(*dji("rtkflag"))
    if flag != _RTK_FIXED and flag not in _RTK_FLOAT:
        return None
    deviation = math.hypot(*(tags.xmp.number(*dji(name)) or 0 for name in ("rtkstdlat", "rtkstdlon")))
    return max(1.5 * deviation, 0.1 if flag == _RTK_FIXED else 1.0)


def _datum(tags: PhotoTags) -> AltitudeDatum | None:
    if tags.make == "DJI":
        # With any RTK solution, even a single-point one, the height is the receiver's.
        return "ellipsoid" if tags.xmp.number("drone-dji:rtkflag") else "sea_level"
    if tags.model.replace(" ", "") == "ANAFIAI":
        return "ellipsoid"
    # Autel's datum changes with the firmware, whatever its tags say.
    return "sea_level" if tags.make in ("SKYDIO", "PARROT") else None
