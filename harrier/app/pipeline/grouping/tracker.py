"""Follows things from frame to frame of one video, by the camera's motion and by their looks."""

from itertools import permutations

import numpy as np

from harrier.app.pipeline import appearance
from harrier.app.pipeline.decode.motion import STILL, carry
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.grouping.boxes import CENTRAL, MOSTLY_INSIDE, area_ratio, share_inside
from harrier.app.pipeline.grouping.glimpse import Glimpse, centre
from harrier.app.pipeline.grouping.pairing import Pairing, unrivalled
from harrier.app.pipeline.grouping.track import (
    DRIFT,
    MAX_WALK_CANDIDATES,
    RECENT_S,
    SAME_SPOT,
    SURE_SCORE,
    Link,
    Track,
    same_pixel,
)
from harrier.model.runtime.detections import DEFAULT_MIN_SCORE

WALK_PER_S = 3.0  # box lengths: a brisk walk, for someone upright seen from above
SHORT_STEP = 1.5
ELBOW_ROOM = 4.0
PARALLAX = 0.3  # of the ground's motion, at worst: that motion may have been measured on treetops
RESIZED = 1.5  # in area
MEMORY_S = 180.0
MAX_TRACKS = 1000


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []

    def step(self, frame: AnalysedFrame, glimpses: list[Glimpse]) -> list[Link]:
        self._move(frame)
        fresh = [Track.of(glimpse) for glimpse in glimpses]
        chains = _Comparison(frame, self._tracks, fresh).chains() if fresh and self._tracks else []
        taken_over = {track for chain in chains for track in chain[1:]}
        self._tracks = [track for track in self._tracks + fresh if track not in taken_over]
        return [first.extend(track) for first, *others in chains for track in others]

    def _move(self, frame: AnalysedFrame) -> None:
        def staleness(track: Track) -> float:
            return ((frame.time_s or 0) - track.seen_s) * (1 if track.score >= SURE_SCORE else 10)

        self._tracks = sorted((t for t in self._tracks if staleness(t) <= MEMORY_S), key=staleness)[:MAX_TRACKS]
        before = np.array([track.xy for track in self._tracks]).reshape(-1, 2)
        after = carry(before, frame.motion) if frame.motion else before * np.nan
        turn = _turn(frame)
        for track, xy, moved in zip(self._tracks, after, np.linalg.norm(after - before, axis=1).tolist(), strict=True):
            track.xy, track.velocity, track.walked = xy, turn @ track.velocity, turn @ track.walked
            track.ground_px += moved


class _Comparison:
    """Matrices with a row for each known track and a column for each new one. Distances are in box lengths."""

    def __init__(self, frame: AnalysedFrame, known: list[Track], fresh: list[Track]) -> None:
        def rows(values: list) -> np.ndarray:
            return np.array(values)[:, None]

        self._frame, self._known, self._fresh = frame, known, fresh
        points, xy = np.array([track.xy for track in fresh]), rows([track.xy for track in known])
        lengths, known_lengths = np.array([t.model.length for t in fresh]), rows([t.model.length for t in known])
        length = np.maximum(lengths, known_lengths)
        self.age_s = (frame.time_s or 0) - rows([track.seen_s for track in known])
        heading_for = xy + rows([t.velocity * t.stepping for t in known]) * np.minimum(self.age_s, RECENT_S)[..., None]
        self.away = np.minimum(*(np.linalg.norm(points - guess, axis=2) for guess in (xy, heading_for))) / length
        self.drift = DRIFT * rows([track.ground_px for track in known]) / length
        self.on_screen_px = np.linalg.norm(points - rows([centre(track.last.detection) for track in known]), axis=2)
        self.stuck = same_pixel(self.on_screen_px, length)
        self.walking, self.speck = rows([t.walking for t in known]), rows([t.stuck_px > 0 for t in known])
        self.on_lens = rows([track.fixed_on_lens for track in known])
        self.in_view = _inside(xy, frame)
        self.in_both_frames = self.in_view & _was_in_view(points, frame)

        looks, seen = (appearance.Looks([t.model.detection.look for t in tracks]) for tracks in (known, fresh))
        unlike, self.place = looks.body_distance(seen), looks.place_similarity(seen)
        self.bare = looks.bare[:, None] & seen.bare
        self.alike = (length <= 1.6 * np.minimum(lengths, known_lengths)) & (unlike <= appearance.SAME_BODY)
        self.only_cut = rows([track.model.at_edge for track in known])
        self.cut = self.only_cut | np.array([track.model.at_edge for track in fresh])
        known_scores, scores = rows([track.score for track in known]), np.array([track.score for track in fresh])
        self.sure = (known_scores >= SURE_SCORE) & (scores >= SURE_SCORE)
        self.faint = np.minimum(known_scores, scores) < DEFAULT_MIN_SCORE

        sizes, known_sizes = np.array([t.model.size for t in fresh]), rows([t.model.size for t in known])
        self.on_it = share_inside(points - xy, sizes, known_sizes) >= MOSTLY_INSIDE
        # A box that both changes size and moves aside has gone from two people to one of them, or back.
        regrouped = (area_ratio(sizes, known_sizes) >= RESIZED) & (self.away > CENTRAL + self.drift)
        sliver = self.cut & ~self.alike
        # A sliver has no true centre to measure from, and a faint box costs nothing when it is left out.
        self.doubtful = ((sliver | self.faint) & ~self.on_it) | (
            ~self.cut & (regrouped | (unlike > appearance.OTHER_BODY))
        )
        self.cost = np.fmin(self.away, 9) + unlike / 60 - self.place - 2 * known_scores * scores

    def chains(self) -> list[list[Track]]:
        """Tracks that are one thing, oldest first. Each kind of evidence gets what the better kinds left."""
        away, drift, alike = self.away, self.drift, self.alike
        lost, recent, familiar = np.isnan(away), self.age_s <= RECENT_S, self.place >= appearance.SIMILAR_PLACE
        pairing = Pairing(self.cost)
        pairing.take(recent & alike & self.stuck & self.on_lens)  # before it can take someone whom it passes over
        near = (away <= SAME_SPOT + np.minimum(drift, SAME_SPOT)) & ~self.doubtful
        pairing.take(near & ((drift <= 1) | familiar | (self.cut & alike)))
        displaced = alike & (away <= 1 + PARALLAX / DRIFT * drift)
        pairing.take(unrivalled(displaced & (self.place >= appearance.SAME_PLACE)))
        pairing.take(lost & alike & (self.place >= appearance.SURELY_SAME_PLACE))
        pairing.take(recent & alike & self.stuck & (lost | self.speck))

        plausible = recent & alike & self.sure & ~(self.faint & self.cut)
        within_reach = plausible & (away <= SAME_SPOT + WALK_PER_S * self.age_s)
        alone = unrivalled(self.sure & recent & (away <= ELBOW_ROOM))
        # One that has left the picture and one that has just entered it are no reason to think of a walk.
        pairing.take(within_reach & self.in_both_frames & self.walking & (away <= 2 * SHORT_STEP))
        pairing.take(within_reach & self.in_both_frames & alone & (away <= SHORT_STEP))
        adrift = plausible & lost & (self.bare | familiar) & (self.on_screen_px <= self._frame.width / 2)
        pairing.take(unrivalled(adrift & pairing.free))
        movers = self._steady_movers(((within_reach & self.in_view) | (plausible & self.stuck)) & pairing.free)
        return movers + self._with_slivers(pairing.pairs, taken={track for chain in movers for track in chain})

    def _with_slivers(self, pairs: list[tuple[int, int]], taken: set[Track]) -> list[list[Track]]:
        """Someone who comes back into view is at first an unrecognised sliver, until their whole box covers it."""
        covered = self.on_it & self.only_cut & (self.age_s <= RECENT_S)
        covered[[row for row, _ in pairs]] = False
        covered = unrivalled(covered)
        chains = []
        for row, column in pairs:
            known, slivers = self._known[row], (self._known[each] for each in np.flatnonzero(covered[:, column]))
            between = [each for each in slivers if each.seen_s > known.seen_s and each not in taken]
            chains.append([known, *between, self._fresh[column]])
        return chains

    def _steady_movers(self, candidates: np.ndarray) -> list[list[Track]]:
        """One vanishing as a look-alike appears may be two people among trees. Three in a row is one that moves."""
        chains = []
        for column in np.flatnonzero(candidates.sum(axis=0) >= 2):
            rows = sorted(
                np.flatnonzero(candidates[:, column]), key=lambda row: (self.age_s[row, 0], self.cost[row, column])
            )
            third = self._fresh[column]
            for one, two in permutations(rows[:MAX_WALK_CANDIDATES], 2):
                first, second = self._known[one], self._known[two]
                if second.views == 1 and first.seen_s < second.seen_s:
                    step = (second.xy - first.xy) * (third.seen_s - second.seen_s) / (second.seen_s - first.seen_s)
                    slack = third.model.length * SAME_SPOT / 2 + 0.25 * np.hypot(*step)
                    if np.hypot(*third.xy - second.xy - step) <= slack or self.stuck[[one, two], column].all():
                        chains.append([first, second, third])
                        candidates[[one, two]] = False
                        break
        return chains


def _turn(frame: AnalysedFrame) -> np.ndarray:
    """The rotation of directions on the ground since the frame before."""
    (a, b), (c, d) = np.reshape(frame.motion or STILL, (3, 3))[:2, :2]
    angle = np.arctan2(c - b, a + d)
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _inside(points: np.ndarray, frame: AnalysedFrame) -> np.ndarray:
    return np.asarray(((points >= 0) & (points <= (frame.width, frame.height))).all(axis=-1))


def _was_in_view(points: np.ndarray, frame: AnalysedFrame) -> np.ndarray:
    if frame.motion is None:
        return np.zeros(len(points), bool)
    return _inside(carry(points, np.linalg.pinv(np.reshape(frame.motion, (3, 3)))), frame)
