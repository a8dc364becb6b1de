"""How wrong each input may be, and what that does on the ground. Every figure is one standard deviation."""

from dataclasses import dataclass

import numpy as np

from harrier.app.geo.corrections import Corrections
from harrier.app.geo.earth import Floats
from harrier.app.geo.pose import Pose

GPS_M = 2.0  # on each axis, for a receiver without corrections
RTK_FIX_M = 0.5  # a reported error under this is a corrected fix
HEADING_DEG = {"compass": 4.0, "motion": 3.0, "landmark": 2.0}
RTK_HEADING_DEG = 1.5  # corrected velocities keep a survey aircraft's heading in check
GIMBAL_DEG = 0.7  # levelled by accelerometers
STATED_TILT_DEG = 4.0  # read off a controller's scale, or remembered
JITTER_DEG = 0.3  # vibration, and telemetry that is not quite the frame's
POINTING_PX = 2.0
SUBJECT_M = 0.3  # a box's centre is not where the feet are
CALIBRATED_FOCAL = 0.005  # these three are shares of the angle from the image's centre
NOMINAL_FOCAL = 0.04  # rounded focal lengths, cropped video, residual distortion
ASSUMED_FOCAL = 0.4
_RADIUS_IN_DEVIATIONS = 2.146


def has_rtk_fix(pose: Pose) -> bool:
    return pose.fix_error_m is not None and pose.fix_error_m < RTK_FIX_M


@dataclass(frozen=True)
class Errors:
    fix_m: float
    heading_deg: float
    tilt_deg: float
    focal: float
    height_m: float

    @staticmethod
    def of(recorded: Pose, corrections: Corrections, height_m: float) -> "Errors":
        heading = HEADING_DEG[corrections.heading_source]
        if corrections.heading_source == "compass" and has_rtk_fix(recorded):
            heading = RTK_HEADING_DEG
        heading = max(heading, corrections.heading_doubt)
        if recorded.lens:
            focal = CALIBRATED_FOCAL
        else:
            focal = NOMINAL_FOCAL if recorded.hfov or corrections.hfov else ASSUMED_FOCAL
        # Uncorrected receivers flatter themselves, so their own figure may only widen the radius.
        fix = max((recorded.fix_error_m or 0) / _RADIUS_IN_DEVIATIONS, 0.05 if has_rtk_fix(recorded) else GPS_M)
        return Errors(fix, heading, STATED_TILT_DEG if recorded.pitch is None else GIMBAL_DEG, focal, height_m)


def displacements(
    errors: Errors, axes: Floats, focal_px: float, rays: Floats, ranges: Floats, ground_m: Floats
) -> Floats:
    """3x3 covariances of where each ray's end is relative to the ground, in the three parts of `Position.spread`."""
    ends = rays * ranges[:, None]
    east, north, up = ends.T
    forward = axes[2]
    across = np.array([forward[1], -forward[0], 0])
    across = across / np.linalg.norm(across) if across.any() else axes[0]
    ahead = np.array([-across[1], across[0], 0])
    flight_moves = np.stack(
        [
            np.column_stack([north, -east, np.zeros_like(up)]) * np.radians(errors.heading_deg),
            np.cross(across, ends) * np.radians(errors.tilt_deg),
            np.cross(ahead, ends) * np.radians(GIMBAL_DEG),
            (ends - np.outer(ends @ forward, forward)) * errors.focal,
        ],
        axis=1,
    )
    parts = np.zeros((len(rays), 3, 3, 3))
    parts[:, 0, 2, 2] = ground_m**2
    parts[:, 1] = flight_moves.transpose(0, 2, 1) @ flight_moves
    parts[:, 1] += np.diag([errors.fix_m**2, errors.fix_m**2, errors.height_m**2])
    own_angle = np.hypot(np.radians(JITTER_DEG), POINTING_PX / focal_px)
    parts[:, 2] = ((ranges * own_angle) ** 2 + SUBJECT_M**2)[:, None, None] * np.eye(3)
    return parts


def lifts(rays: Floats) -> Floats:
    """Unit vectors square to each ray, on its upper side."""
    azimuth = np.arctan2(rays[:, 0], rays[:, 1])
    sine = -rays[:, 2]
    return np.column_stack([np.sin(azimuth) * sine, np.cos(azimuth) * sine, np.hypot(rays[:, 0], rays[:, 1])])


def on_the_ground(parts: Floats, rays: Floats, slide: Floats) -> Floats:
    """East-north covariances, given how many metres longer each ray gets for a metre of lift."""
    onto_ground = np.eye(3)[:2] + rays[:, :2, None] * (slide[:, None] * lifts(rays) - rays)[:, None, :]
    return np.einsum("nij,npjk,nlk->npil", onto_ground, parts, onto_ground)
