"""Recognises things across photos, passes and aircraft, by their place on the ground and by their looks.

Two positions are often further out than two people stand apart, so nearness alone joins nothing. When in doubt,
things stay apart: a second sighting of one person costs a glance, and one sighting of two people can cost a life.
"""

from itertools import permutations

import numpy as np

from harrier.app.geo.earth import Floats, distance_m, to_metres
from harrier.app.geo.position import Position
from harrier.app.pipeline import appearance
from harrier.app.pipeline.grouping.glimpse import Glimpse
from harrier.app.pipeline.grouping.pairing import Pairing, unrivalled
from harrier.app.pipeline.grouping.thing import Thing, placed
from harrier.app.pipeline.grouping.track import MAX_WALK_CANDIDATES
from harrier.model.runtime.detections import DEFAULT_MIN_SCORE

MAX_REACH_M = 60.0
NEAR_M = 1.5  # half the distance at which two people must stay two
SAME_MOMENT_S = 2.0
LENSES_DISAGREE_M = 2.0
WALK_M_PER_S = 2.0
SHORT_WALK_S = 15.0
LONG_WALK_S = 120.0
UNSTEADY = 0.4  # of a step: a change of pace, or a clock that counts whole seconds
WANDER = 0.15  # of the way walked out of sight
LOOKS_TRIED = 3
MAX_VOTERS = 400

Pairs = list[tuple[Thing, Thing]]


def recognise(asking: list[tuple[Glimpse, Thing]], earlier: list[Thing]) -> tuple[Pairs, Pairs]:
    """Which of one frame's things are earlier ones: those that stayed put, and those that walked."""
    glimpses, one = [glimpse for glimpse, _ in asking], asking[0][0]
    # A view through another lens at this moment shares all of this one's errors but the lens's own.
    twins = [next((g.position for g in thing.best if _same_moment(one, g)), None) for thing in earlier]
    here = [placed(glimpse) for glimpse in glimpses]
    there = [position for twin, t in zip(twins, earlier, strict=True) if (position := twin or t.group.position)]
    offsets = _metres(here[0], here)[:, None] - _metres(here[0], there)
    distance = np.linalg.norm(offsets, axis=2)
    errors = np.hypot(np.array([p.error_m for p in here])[:, None], [p.error_m for p in there])
    reach = np.clip(1.2 * errors, 2 * NEAR_M, MAX_REACH_M)
    unlike, place, bare = _compare(glimpses, earlier)
    alike = unlike <= appearance.SAME_BODY
    familiar = alike & (place >= appearance.SIMILAR_PLACE)
    sure = np.array([thing.group.score for _, thing in asking])[:, None] >= DEFAULT_MIN_SCORE
    sure = sure & (np.array([thing.group.score for thing in earlier]) >= DEFAULT_MIN_SCORE)
    elapsed_s = np.array([one.seconds_after(thing.latest) for thing in earlier if thing.latest], float)
    in_view = _in_view(one, there)  # so that, were it another thing, it would have been seen too

    recognised = (distance <= reach) & alike & (place >= appearance.SAME_PLACE)
    paired = np.array([twin is not None for twin in twins]) & (np.isinf(unlike) | (unlike <= appearance.OTHER_BODY))
    paired &= distance <= 2 * NEAR_M + np.array([p.own_error_m for p in here])[:, None]
    bias = _shared_offset(offsets, recognised | (paired & sure))
    miss = distance if bias is None else np.linalg.norm(offsets - bias, axis=2)
    pairing = Pairing(miss / NEAR_M + np.minimum(unlike, 60) / 60 - 3 * place - sure)
    needed = np.interp(miss, (NEAR_M, 8 * NEAR_M), (appearance.SAME_PLACE, appearance.SURELY_SAME_PLACE))
    pairing.take(recognised & (place >= needed))
    # Where the ground has features, the tracker has judged this video's recent things already, on better evidence.
    judged = np.array([thing.latest.key.source == one.key.source for thing in earlier if thing.latest])
    judged = judged & (np.abs(elapsed_s) <= SHORT_WALK_S) & ~bare
    trusted = bare | (bias is not None) | (np.abs(elapsed_s) <= SHORT_WALK_S)
    pairing.take(unrivalled((miss <= NEAR_M) & alike & pairing.free) & (familiar | (sure & trusted)) & ~judged)
    pairing.take(unrivalled(sure & (distance <= reach) & pairing.free) & in_view & familiar & ~judged)
    pairing.take(paired & (miss <= LENSES_DISAGREE_M))
    standing = len(pairing.pairs)

    stride = WALK_M_PER_S * np.abs(elapsed_s)
    look_alike = sure & in_view & (unlike <= appearance.SAME_BODY / 2) & (miss <= NEAR_M + stride) & ~judged
    last_step = look_alike & (np.abs(elapsed_s) <= SHORT_WALK_S)
    went = np.array([_velocity(thing) for thing in earlier]) * elapsed_s[:, None]
    going = np.array([_velocity(thing) for _, thing in asking])[:, None] * elapsed_s[:, None]
    kept_on = np.linalg.norm(offsets - went, axis=2) <= NEAR_M + stride / 4
    pairing.take(unrivalled(last_step & kept_on & pairing.free))
    # Not the error radius, within which several searchers in the same clothes may walk abreast.
    slack = 2 * NEAR_M + WANDER * distance
    on_course = np.linalg.norm(offsets - (went + going) / 2, axis=2) <= slack
    on_course &= np.linalg.norm(went - going, axis=2) <= NEAR_M + stride / 4
    pairing.take(unrivalled(on_course & (np.abs(elapsed_s) <= LONG_WALK_S) & alike & pairing.free))
    step_before = look_alike & (np.abs(elapsed_s) <= 2 * SHORT_WALK_S) & pairing.free
    in_a_row = _steady_walks(step_before, last_step, offsets, elapsed_s, earlier)
    pairs = [(asking[row][1], earlier[column]) for row, column in pairing.pairs + in_a_row]
    return pairs[:standing], pairs[standing:]


def _steady_walks(
    firsts: np.ndarray, seconds: np.ndarray, offsets: Floats, elapsed_s: Floats, earlier: list[Thing]
) -> list[tuple[int, int]]:
    """One that vanishes as a look-alike appears may be a rock and a person. Three in a row is one that walks."""
    walks = []
    for row in np.flatnonzero(firsts.sum(axis=1) >= 2).tolist():
        nearest = sorted(np.flatnonzero(firsts[row]).tolist(), key=lambda column: np.hypot(*offsets[row, column]))
        for first, second in permutations(nearest[:MAX_WALK_CANDIDATES], 2):
            share = elapsed_s[second] / elapsed_s[first] if elapsed_s[first] else 0
            if seconds[row, second] and 0 < share < 1 and not earlier[first].seen_beside(earlier[second]):
                whole, last = offsets[row, first], offsets[row, second]
                astray, shorter_step = np.hypot(*last - share * whole), min(np.hypot(*last), np.hypot(*whole - last))
                if shorter_step > NEAR_M and astray <= UNSTEADY * shorter_step:
                    walks.append((astray, row, first, second))
    pairs: list[tuple[int, int]] = []
    for _, row, first, second in sorted(walks):
        if not any(row == taken_row or column in (first, second) for taken_row, column in pairs):
            pairs += [(row, first), (row, second)]
    return pairs


def _metres(origin: Position, positions: list[Position]) -> Floats:
    return np.column_stack(to_metres((origin.lat, origin.lon), [p.lat for p in positions], [p.lon for p in positions]))


def _compare(glimpses: list[Glimpse], things: list[Thing]) -> tuple[Floats, Floats, np.ndarray]:
    """Body distance and place similarity to the likest of each thing's best views; and where the ground is bare."""
    tried = [(column, g) for column, thing in enumerate(things) for g in thing.best[:LOOKS_TRIED]]
    starts = np.flatnonzero(np.diff([column for column, _ in tried], prepend=-1))
    comparable = np.array([glimpse.sensor == glimpses[0].sensor for _, glimpse in tried])
    seen = appearance.Looks([glimpse.detection.look for glimpse in glimpses])
    known = appearance.Looks([glimpse.detection.look for _, glimpse in tried])
    unlike = np.where(comparable, seen.body_distance(known), np.inf)
    place = np.where(comparable, seen.place_similarity(known), 0)
    bare = seen.bare[:, None] & known.bare[starts]
    return np.minimum.reduceat(unlike, starts, axis=1), np.maximum.reduceat(place, starts, axis=1), bare


def _shared_offset(offsets: Floats, candidates: np.ndarray) -> Floats | None:
    """The offset on which most candidate pairs agree, if at least two do."""
    votes = offsets[candidates][:MAX_VOTERS]
    agree = np.linalg.norm(votes[:, None] - votes, axis=2) <= NEAR_M / 2
    if not len(votes) or agree.sum(axis=1).max() < 2:
        return None
    return votes[agree[agree.sum(axis=1).argmax()]].mean(axis=0)


def _same_moment(one: Glimpse, other: Glimpse) -> bool:
    """Whether two lenses of one aircraft took them together."""
    if not (one.view and other.view) or one.key.source == other.key.source:
        return False
    apart_s = one.seconds_after(other)
    if apart_s is None and (one.key.time_s is not None or other.key.time_s is not None):
        return False
    other_lens = one.sensor != other.sensor or (one.view.camera.lens != other.view.camera.lens)
    return other_lens and abs(apart_s or 0) <= SAME_MOMENT_S and distance_m(one.view.origin, other.view.origin) <= 3


def _in_view(glimpse: Glimpse, positions: list[Position]) -> np.ndarray:
    assert glimpse.view
    return glimpse.view.camera.contains(glimpse.view.project([p.lat for p in positions], [p.lon for p in positions]))


def _velocity(thing: Thing) -> Floats:
    """Metres a second east and north; NaN for a thing that is not walking."""
    path = thing.path[-10:]
    seconds = path[-1].seconds_after(path[0]) if path else None
    return _metres(placed(path[0]), [placed(path[-1])])[0] / seconds if seconds else np.full(2, np.nan)
