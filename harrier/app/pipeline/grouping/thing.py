"""A group while it grows. It keeps only a few of its glimpses in full, so that adding one stays cheap."""

from functools import cached_property

from harrier.app.geo.earth import distance_m
from harrier.app.geo.position import NoPosition, Position, fuse
from harrier.app.pipeline.grouping.glimpse import Glimpse
from harrier.app.pipeline.grouping.groups import DetectionKey, Group, TrailPoint
from harrier.model.runtime.detections import DEFAULT_MIN_SCORE

BEST_KEPT = 8
PLACED_KEPT = 12
TRAIL_STEP_M = 2.0
TRAIL_POINTS = 200
CONFIRMATION = 0.5  # the share of the doubt that further views can remove
RANK_WEIGHT = {"person": 1.0, "colour": 0.7}  # a colour find scores at most 0.6, so it ranks below every alert
SPECK_WEIGHT = 0.2


class Thing:
    def __init__(self, glimpse: Glimpse, serial: int) -> None:
        self.key = glimpse.key
        self.serial = serial
        self.members = {glimpse.key[:2]: glimpse.key}  # by frame
        self.doubles: list[DetectionKey] = []  # second boxes in those frames; see `doubles`
        self.nested: dict[DetectionKey, float] = {}  # other things' boxes that lay in or around its own, and how far
        self.best = [glimpse]
        self.latest = glimpse if glimpse.position else None  # the last glimpse with a position
        self._placed = [glimpse] if glimpse.position else []
        self._path = list(self._placed)
        self._walks = False
        self._fixed_on_lens = False

    @property
    def detections(self) -> list[DetectionKey]:
        return [*self.members.values(), *self.doubles]

    def seen_beside(self, other: "Thing") -> bool:
        return not self.members.keys().isdisjoint(other.members.keys())

    def absorb(self, other: "Thing") -> None:
        if other.serial < self.serial:
            self.key, self.serial = other.key, other.serial
        self.doubles += [*other.doubles, *(key for frame, key in other.members.items() if frame in self.members)]
        self.members.update({frame: key for frame, key in other.members.items() if frame not in self.members})
        for key in other.detections:
            self.nested.pop(key, None)
        self.nested |= {key: share for key, share in other.nested.items() if self.members.get(key[:2]) != key}
        self.best = _one_a_frame(self.best + other.best)[:BEST_KEPT]
        self._placed = _most_telling(_one_a_frame(self._placed + other._placed))
        self._path = _thinned(sorted(self._path + other._path, key=lambda glimpse: glimpse.order))
        self.latest = max(filter(None, (other.latest, self.latest)), key=lambda glimpse: glimpse.order, default=None)
        self.note_movement(self._walks or other._walks, self._fixed_on_lens or other._fixed_on_lens)

    def note_movement(self, walks: bool, fixed_on_lens: bool) -> None:
        self._walks |= walks
        self._fixed_on_lens = fixed_on_lens
        self.__dict__.pop("group", None)

    @property
    def path(self) -> list[Glimpse]:
        """Where it went, if it moved. Positions alone cannot tell: a wrong compass moves them too."""
        if not self._walks or self._fixed_on_lens or self.latest is None:
            return []
        path = self._path if self._path[-1] is self.latest else [*self._path, self.latest]
        return path if any(_metres(path[0], glimpse) >= TRAIL_STEP_M for glimpse in path) else []

    @cached_property
    def group(self) -> Group:
        best, path = self.best[0], self.path
        kind = best.detection.kind
        score = self._score()
        rank = score * RANK_WEIGHT[kind]
        if self._fixed_on_lens:  # still shown, since a drone that follows someone looks much the same
            score, rank = min(score, DEFAULT_MIN_SCORE), rank * SPECK_WEIGHT
        if self.latest is None or path or self._fixed_on_lens:
            position = self.latest.position if self.latest else None
        else:
            position = fuse([placed(g) for g in self._placed], [g.flight for g in self._placed])
        poses = (glimpse.view.pose for glimpse in self.best if glimpse.view)
        return Group(
            key=self.key,
            kind=kind,
            colour=next((g.detection.colour for g in self.best if g.detection.colour), None),
            score=round(score, 4),
            rank=round(rank, 4),
            count=len(self.members),
            best=tuple(glimpse.key for glimpse in self.best),
            position=position,
            unplaced=best.place.reason if position is None and isinstance(best.place, NoPosition) else None,
            seen_from=next((pose for pose in poses if pose.lat is not None and pose.lon is not None), None),
            trail=tuple(
                TrailPoint(placed(g).lat, placed(g).lon, g.key.time_s, g.view.pose.utc if g.view else None)
                for g in path
            ),
            fixed_on_lens=self._fixed_on_lens,
        )

    def _score(self) -> float:
        """The best view's score, raised by others that would alert too. Weak views never add up to an alert."""
        first, *others = (glimpse.detection for glimpse in self.best)
        if first.kind != "person":
            return first.score
        support = sum(max(0.0, other.score - DEFAULT_MIN_SCORE) for other in others if other.kind == "person")
        return first.score + (1 - first.score) * CONFIRMATION * support / (1 + support)


def placed(glimpse: Glimpse) -> Position:
    assert glimpse.position
    return glimpse.position


def _merit(glimpse: Glimpse) -> tuple[bool, float]:
    detection = glimpse.detection
    return not (detection.kind == "person" and detection.score >= DEFAULT_MIN_SCORE), -detection.score


def _one_a_frame(glimpses: list[Glimpse]) -> list[Glimpse]:
    """Best first. A second box is not a second view."""
    best: dict[tuple[str, float | None], Glimpse] = {}
    for glimpse in sorted(glimpses, key=_merit):
        best.setdefault(glimpse.key[:2], glimpse)
    return list(best.values())


def _metres(one: Glimpse, other: Glimpse) -> float:
    start, end = placed(one), placed(other)
    return distance_m((start.lat, start.lon), (end.lat, end.lon))


def _most_telling(glimpses: list[Glimpse]) -> list[Glimpse]:
    """The most exact views, with every source's best one before any source's second."""
    if len(glimpses) <= PLACED_KEPT:
        return glimpses
    turns: dict[str, int] = {}
    ranked = []
    for glimpse in sorted(glimpses, key=lambda glimpse: placed(glimpse).error_m):
        turns[glimpse.key.source] = turns.get(glimpse.key.source, 0) + 1
        ranked.append((turns[glimpse.key.source], glimpse))
    return [glimpse for _, glimpse in sorted(ranked, key=lambda pair: pair[0])[:PLACED_KEPT]]


def _thinned(path: list[Glimpse]) -> list[Glimpse]:
    kept = path[:1]
    for glimpse in path[1:]:
        if _metres(kept[-1], glimpse) >= TRAIL_STEP_M:
            kept.append(glimpse)
    return kept[::2] if len(kept) > TRAIL_POINTS else kept
