"""What the operator knows about a flight that its telemetry lacks or has wrong."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from harrier.app.geo.earth import LatLon, distance_m, wrap_degrees
from harrier.app.geo.pose import Pose

HeadingSource = Literal["compass", "motion", "landmark"]

_ON_THE_GROUND_M = 1.5
_AIRBORNE_M = 3.0
_SAME_SPOT_M = 15.0  # a step of four-decimal coordinates


@dataclass(frozen=True, slots=True)
class Level:
    """The take-off's height, from a landmark. It counts from the ground there, so it holds on any terrain model."""

    lat: float
    lon: float
    takeoff_above_m: float
    error_m: float  # one standard deviation


@dataclass(frozen=True, slots=True)
class Corrections:
    heading_offset: float = 0.0  # degrees added to yaw
    heading_source: HeadingSource = "compass"  # what the corrected yaw rests on
    tilt: float | None = None  # the camera's pitch where telemetry has none; -90 is straight down
    hfov: float | None = None  # the field of view where telemetry has none
    takeoff: LatLon | None = None
    clock_offset_s: float = 0.0  # added to the aircraft's clock
    level: Level | None = None  # preferred to `takeoff`
    crop: float = 1.0  # how many times narrower than its recorded lens a video mode is
    heading_doubt: float = 0.0  # degrees by which the ground's motion shows the heading to wander

    def apply(self, pose: Pose) -> Pose:
        return replace(
            pose,
            yaw=None if pose.yaw is None else wrap_degrees(pose.yaw + self.heading_offset),
            pitch=self.tilt if pose.pitch is None else pose.pitch,
            hfov=self.hfov if pose.hfov is None else pose.hfov,
            utc=pose.utc and pose.utc + timedelta(seconds=self.clock_offset_s),
        )


NO_CORRECTIONS = Corrections()


def find_takeoff(poses: Iterable[Pose]) -> LatLon | None:
    """The first fix of a flight, if the aircraft was still on the ground then.

    Over a valley it can be level with its pilot too, so unless its height is exactly 0 it must rise from that spot.
    """
    start = None
    for pose in poses:
        if pose.lat is None or pose.lon is None or pose.height_m is None:
            continue
        if start is None:
            start = pose.lat, pose.lon
            if pose.height_m == 0 or abs(pose.height_m) > _ON_THE_GROUND_M:
                return None if pose.height_m else start
        if pose.height_m > _AIRBORNE_M:
            return start
        if pose.height_m < -_AIRBORNE_M or distance_m(start, (pose.lat, pose.lon)) > _SAME_SPOT_M:
            return None
    return None
