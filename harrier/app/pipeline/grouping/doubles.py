"""The detector sometimes puts two boxes on one person. One frame cannot tell that from two people; several can."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from harrier.app.pipeline.grouping.boxes import CENTRAL, MOSTLY_INSIDE, area_ratio, share_inside
from harrier.app.pipeline.grouping.glimpse import Glimpse, centre
from harrier.app.pipeline.grouping.groups import DetectionKey
from harrier.app.pipeline.grouping.thing import Thing

HALF_NESTED, WHOLLY_NESTED = 0.5, 0.9  # shares of the smaller box that lie in the larger
MAX_AREA_RATIO = 5.0
SINGLE_FRAMES = 2
WHOLLY_NESTED_FRAMES = 3


def nested_boxes(glimpses: list[Glimpse]) -> Iterator[tuple[DetectionKey, DetectionKey, float]]:
    """Each pair of one frame's boxes that may be on one person, both ways round, with the share that is nested."""
    people = [glimpse for glimpse in glimpses if glimpse.detection.kind == "person"]
    if len(people) < 2:
        return
    centres, sizes = np.array([centre(g.detection) for g in people]), np.array([g.size for g in people])
    offsets, lengths = centres[:, None] - centres, sizes.max(axis=1)
    shares = share_inside(offsets, sizes[:, None], sizes) * (area_ratio(sizes[:, None], sizes) <= MAX_AREA_RATIO)
    central = np.linalg.norm(offsets, axis=2) <= CENTRAL * np.maximum(lengths[:, None], lengths)
    holds = shares >= HALF_NESTED
    for one, other in np.argwhere(central & (shares >= MOSTLY_INSIDE)):
        # A box around two that stand apart is on a group, and must not join them.
        if one != other and (holds[one] == holds[other]).all():
            yield people[one].key, people[other].key, float(shares[one, other])


def double_of(thing: Thing, thing_of: Mapping[DetectionKey, Thing]) -> Thing | None:
    """Another thing that is this one's second box."""
    shares = defaultdict(list)
    for key, share in thing.nested.items():
        shares[thing_of[key]].append(share)
    shares.pop(thing, None)
    return next((other for other, nested in shares.items() if _are_one(thing, other, nested)), None)


def _seen_apart(one: Thing, other: Thing) -> bool:
    nested = {key[:2] for key in one.nested if other.members.get(key[:2]) == key}
    return not (one.members.keys() & other.members.keys()) <= nested


def _are_one(thing: Thing, other: Thing, shares: list[float]) -> bool:
    if _seen_apart(thing, other) or (thing.path and other.path):  # two who walk may only have crossed
        return False
    single = len(thing.members.keys() ^ other.members.keys())
    mostly_single = single >= max(SINGLE_FRAMES, len(shares))
    return mostly_single or (len(shares) >= WHOLLY_NESTED_FRAMES and min(shares) >= WHOLLY_NESTED)
