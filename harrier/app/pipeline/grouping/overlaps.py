"""Recognises things in overlapping photos that give them no position, by their looks and their pattern."""

from collections import deque

import cv2
import numpy as np

from harrier.app.geo.earth import LatLon, to_metres
from harrier.app.pipeline import appearance
from harrier.app.pipeline.grouping.boxes import CENTRAL
from harrier.app.pipeline.grouping.glimpse import Glimpse, centre
from harrier.app.pipeline.grouping.groups import DetectionKey
from harrier.app.pipeline.grouping.pairing import unrivalled
from harrier.app.pipeline.grouping.track import SURE_SCORE

PHOTOS_KEPT = 1000  # of those with a detection: several flights
PHOTOS_TRIED = 16  # the more, the likelier a match by chance
MIN_AGREEING = 3  # any two points fit
MAX_APART_M = 500.0


class Album:
    def __init__(self) -> None:
        self._photos: deque[tuple[LatLon | None, list[Glimpse]]] = deque(maxlen=PHOTOS_KEPT)

    def matches(self, glimpses: list[Glimpse]) -> list[tuple[DetectionKey, DetectionKey]]:
        """Takes in one photo's glimpses. Returns pairs of one of them and an earlier one, the likest first."""
        glimpses = [glimpse for glimpse in glimpses if glimpse.detection.score >= SURE_SCORE]
        if not glimpses:
            return []
        aircraft, matches = _aircraft(glimpses[0]), []
        placed = np.array([glimpse.position is not None for glimpse in glimpses])
        for earlier in self._neighbours(aircraft):
            unjudged = ~(placed[:, None] & [glimpse.position is not None for glimpse in earlier])
            if earlier[0].sensor == glimpses[0].sensor and unjudged.any():
                same, place = _compare(glimpses, earlier)
                pairs = np.argwhere(same & unjudged)
                matches += [(place[row, column], glimpses[row].key, earlier[column].key) for row, column in pairs]
        self._photos.appendleft((aircraft, glimpses))
        return [(key, other) for _, key, other in sorted(matches, key=lambda match: -match[0])]

    def _neighbours(self, aircraft: LatLon | None) -> list[list[Glimpse]]:
        """The photos taken nearest to this one, then the latest of those that do not say where they were taken."""
        apart_m = np.full(len(self._photos), MAX_APART_M)
        if aircraft:
            places = np.array([where or (np.nan, np.nan) for where, _ in self._photos]).reshape(-1, 2)
            apart_m = np.nan_to_num(np.hypot(*to_metres(aircraft, *places.T)), nan=MAX_APART_M)
        nearest = np.argsort(apart_m, kind="stable")[:PHOTOS_TRIED]
        return [self._photos[number][1] for number in nearest if apart_m[number] <= MAX_APART_M]


def _compare(these: list[Glimpse], those: list[Glimpse]) -> tuple[np.ndarray, np.ndarray]:
    """Which of two photos' glimpses are the same, and how alike the ground around them is."""
    seen, known = (appearance.Looks([glimpse.detection.look for glimpse in photo]) for photo in (these, those))
    place, alike = seen.place_similarity(known), seen.body_distance(known) <= appearance.SAME_BODY
    same = alike & (place >= appearance.SURELY_SAME_PLACE)
    # Several likely matches that lie in the same pattern in both photos show how the photos lie on each other.
    rows, columns = np.nonzero(alike & (place >= appearance.SAME_PLACE))
    if len(rows) >= MIN_AGREEING:
        here, there = (np.array([centre(glimpse.detection) for glimpse in photo]) for photo in (these, those))
        slack_px = CENTRAL * float(np.median([glimpse.length for glimpse in these]))
        fit, agree = cv2.estimateAffinePartial2D(there[columns], here[rows], ransacReprojThreshold=slack_px)
        if fit is not None and min(len(set(side[agree.ravel() == 1])) for side in (rows, columns)) >= MIN_AGREEING:
            same |= alike & (np.linalg.norm(here[:, None] - there @ fit[:, :2].T - fit[:, 2], axis=2) <= slack_px)
    return unrivalled(same), place


def _aircraft(glimpse: Glimpse) -> LatLon | None:
    pose = glimpse.view and glimpse.view.pose
    return (pose.lat, pose.lon) if pose and pose.lat is not None and pose.lon is not None else None
