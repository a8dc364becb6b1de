"""Notices a mark on the lens or the sensor in a series of photos: one pixel, photo after photo, over other ground."""

from collections import deque
from itertools import combinations

import numpy as np

from harrier.app.geo.earth import distance_m
from harrier.app.pipeline import appearance
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.grouping.glimpse import Glimpse, centre
from harrier.app.pipeline.grouping.track import SPECK_VIEWS, same_pixel

PHOTOS_KEPT = 6  # over many more, some detections would share a pixel by chance


class SpeckWatch:
    def __init__(self) -> None:
        self._recent: dict[tuple[int, int, str], deque[list[Glimpse]]] = {}

    def specks(self, photo: AnalysedFrame, glimpses: list[Glimpse]) -> list[Glimpse]:
        """Those of this photo's glimpses that are specks, with their twins in the photos before."""
        recent = self._recent.setdefault((photo.width, photo.height, photo.sensor), deque(maxlen=PHOTOS_KEPT))
        earlier = [glimpse for each in recent for glimpse in each]
        recent.append(glimpses)
        points = np.array([centre(glimpse.detection) for glimpse in earlier]).reshape(-1, 2)
        specks = []
        for glimpse in glimpses:
            near = same_pixel(np.linalg.norm(points - centre(glimpse.detection), axis=1), glimpse.length)
            twins = [glimpse, *(earlier[number] for number in np.flatnonzero(near))]
            if len(twins) >= SPECK_VIEWS and _over_other_ground(twins):
                specks += twins
        return specks


def _over_other_ground(twins: list[Glimpse]) -> bool:
    looks = appearance.Looks([glimpse.detection.look for glimpse in twins])
    same_ground = np.triu(looks.place_similarity(looks), k=1).max() >= appearance.SAME_PLACE
    if not looks.bare.any():
        return not same_ground
    # Snow and water look the same everywhere, so only positions can tell.
    places = [glimpse.position for glimpse in twins if glimpse.position]
    return len(places) == len(twins) and all(
        distance_m((one.lat, one.lon), (other.lat, other.lon)) > max(one.error_m, other.error_m)
        for one, other in combinations(places, 2)
    )
