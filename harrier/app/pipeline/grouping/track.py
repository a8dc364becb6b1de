"""One thing as a video's tracker knows it. Distances are in lengths of its own box, unless they say otherwise."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from harrier.app.geo.earth import Floats
from harrier.app.pipeline import appearance
from harrier.app.pipeline.grouping.glimpse import Glimpse, centre
from harrier.app.pipeline.grouping.groups import DetectionKey

SAME_SPOT = 0.6
WALKED = 2.5  # how far a thing must get from where it began to count as moving
DRIFT = 0.02  # of the pixels that the ground has moved: parallax, and the error of the motion itself
RECENT_S = 4.5  # two looks, at their slowest
SURE_SCORE = 0.35  # weaker detections are too many to be linked on anything but their place
MAX_WALK_CANDIDATES = 8
SPECK_VIEWS = 3
SPECK_TRAVEL_PX = 150.0


class Link(NamedTuple):
    earlier: DetectionKey
    later: DetectionKey
    walks: bool
    fixed_on_lens: bool


def same_pixel(distance_px: np.ndarray | float, length_px: np.ndarray | float) -> np.ndarray:
    return np.less_equal(distance_px, 3 + 0.05 * length_px)


def _ground_similarity(one: Glimpse, other: Glimpse) -> float:
    return float(
        appearance.Looks([one.detection.look]).place_similarity(appearance.Looks([other.detection.look]))[0, 0]
    )


@dataclass(eq=False)
class Track:
    first: Glimpse  # that the frame's edge did not cut
    last: Glimpse
    model: Glimpse  # the last one that the frame's edge did not cut
    xy: Floats  # where its spot of ground is in the present frame; NaN once the camera's motion has been lost
    score: float
    velocity: Floats = field(default_factory=lambda: np.zeros(2))  # over the ground, in pixels a second
    walked: Floats = field(default_factory=lambda: np.zeros(2))
    ground_px: float = 0.0  # how far the ground has moved since it was last seen
    views: int = 1
    stuck_views: int = 1  # views at the same pixel as the one before
    stuck_px: float = 0.0  # and how far the ground slid under it meanwhile

    @staticmethod
    def of(glimpse: Glimpse) -> "Track":
        return Track(glimpse, glimpse, glimpse, np.array(centre(glimpse.detection)), glimpse.detection.score)

    @property
    def seen_s(self) -> float:
        return self.last.key.time_s or 0.0

    @property
    def stepping(self) -> bool:
        """It has left its spot, so its next step is worth guessing."""
        return float(np.hypot(*self.walked)) > SAME_SPOT

    @property
    def walking(self) -> bool:
        return float(np.hypot(*self.walked)) >= WALKED / 2 and bool(self.velocity.any())

    @property
    def fixed_on_lens(self) -> bool:
        return self.stuck_views >= max(SPECK_VIEWS, 0.9 * self.views) and self.stuck_px >= SPECK_TRAVEL_PX

    def extend(self, later: "Track") -> Link:
        """Takes over a track that has been seen once."""
        glimpse = later.last
        length = max(glimpse.length, self.model.length)
        step, ground_px = np.nan_to_num(later.xy - self.xy), self.ground_px - later.ground_px
        step_px, elapsed_s = float(np.hypot(*step)), later.seen_s - self.seen_s
        if step_px > SAME_SPOT * length and _ground_similarity(self.last, glimpse) >= appearance.SAME_PLACE:
            step_px = 0.0  # the camera's motion was that of the treetops
        # What parallax or a box cut by the frame's edge could explain is not a step.
        self.velocity = np.zeros(2)
        if step_px > DRIFT * ground_px and elapsed_s <= RECENT_S and not (glimpse.at_edge or self.last.at_edge):
            self.velocity = step / max(elapsed_s, 0.25)
            self.walked = self.walked + step / length
        self.views += 1
        if same_pixel(np.hypot(*np.subtract(centre(glimpse.detection), centre(self.last.detection))), length):
            self.stuck_views += 1
            self.stuck_px += step_px if step_px > SAME_SPOT * length else 0
        # A pass may be too brief for a long walk. A short one counts once the ground around it has changed.
        walks = float(np.hypot(*self.walked)) >= WALKED or (
            self.walking and _ground_similarity(self.first, glimpse) < appearance.SIMILAR_PLACE
        )
        link = Link(self.last.key, glimpse.key, walks, self.fixed_on_lens)
        if glimpse.at_edge and not self.model.at_edge and np.hypot(*later.xy - self.xy) <= SAME_SPOT * length:
            later.xy = self.xy  # half a box has its centre in the wrong place
        self.last, self.xy, self.ground_px = glimpse, later.xy, later.ground_px
        self.score = max(self.score, later.score)
        if self.first.at_edge:
            self.first = glimpse
        if self.model.at_edge or not glimpse.at_edge:
            self.model = glimpse
        return link
