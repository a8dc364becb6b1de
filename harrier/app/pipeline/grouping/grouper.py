"""One group for each thing on the ground. Pure: the same frames in the same order always give the same groups."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from harrier.app.geo.view import View
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.grouping.doubles import double_of, nested_boxes
from harrier.app.pipeline.grouping.glimpse import Glimpse, glimpses_in
from harrier.app.pipeline.grouping.ground import GroundIndex
from harrier.app.pipeline.grouping.groups import Change, DetectionKey, Group
from harrier.app.pipeline.grouping.overlaps import Album
from harrier.app.pipeline.grouping.specks import SpeckWatch
from harrier.app.pipeline.grouping.thing import Thing
from harrier.app.pipeline.grouping.tracker import Tracker

STITCH_FRAMES = 12  # how far into a chunk the tracks of the chunk before are followed, when that one comes late

FrameKey = tuple[str, float | None]


@dataclass
class _Run:
    """Consecutive frames of one source."""

    tracker: Tracker = field(default_factory=Tracker)
    head: list[tuple[AnalysedFrame, list[Glimpse]]] = field(default_factory=list)


class Grouper:
    """Groups one incident's detections, a frame at a time. Not safe to share between threads.

    A frame costs the same however many came before. To start again (after a restart, or with new poses, terrain or
    corrections) add the stored frames to a new Grouper in the order in which they were stored. A video's chunks may
    come in any order, or interleaved, as long as each chunk's own frames are in order.
    """

    def __init__(self) -> None:
        self._thing_of: dict[DetectionKey, Thing] = {}
        self._ground = GroundIndex()
        self._album = Album()
        self._specks = SpeckWatch()
        self._counts: dict[FrameKey, int] = {}
        self._runs: dict[FrameKey, _Run] = {}  # by their last frame
        self._orphans: dict[FrameKey, _Run] = {}  # by the frame before their first, which has not come yet
        self._second_runs: dict[str, _Run] = defaultdict(_Run)  # over streams' recordings
        self._touched: dict[Thing, None] = {}
        self._absorbed: list[DetectionKey] = []

    def add(
        self,
        source: str,
        frame: AnalysedFrame,
        view: View | None = None,
        flight: Hashable = None,
        clock: datetime | None = None,
    ) -> Change:
        """Takes in one frame; adding it again changes nothing.

        `view` is the frame's geometry, if it has a pose (see `placing.Placing.view`). Sources with equal `flight`
        share a compass and GPS bias, which their views cannot average away. `clock` is what the camera's own clock
        showed at the start of the source.
        """
        self._touched, self._absorbed = {}, []
        if (source, frame.time_s) not in self._counts:
            self._counts[source, frame.time_s] = len(frame.detections)
            glimpses = glimpses_in(source, frame, view, flight, clock)
            for glimpse in glimpses:
                thing = self._thing_of[glimpse.key] = Thing(glimpse, serial=len(self._thing_of))
                self._touched[thing] = None
            for key, other_key, share in nested_boxes(glimpses):
                self._thing_of[key].nested[other_key] = share
            glimpses = [glimpse for glimpse in glimpses if not glimpse.echo]
            if frame.time_s is not None:
                self._follow(source, frame, glimpses)
            else:
                for key, earlier in self._album.matches(glimpses):
                    self._join(key, earlier)
            for thing, other in self._ground.matches([(g, self._thing_of[g.key]) for g in glimpses]):
                self._join(thing.key, other.key)
            for key in [thing.key for thing in self._touched if thing.nested]:
                while double := double_of(self._thing_of[key], self._thing_of):
                    self._join(key, double.key, doubles=True)
            if frame.time_s is None:
                # Never joined: they sink, but if they are people after all, none is lost.
                for speck in self._specks.specks(frame, glimpses):
                    self._thing_of[speck.key].note_movement(walks=False, fixed_on_lens=True)
                    self._touched[self._thing_of[speck.key]] = None
            for thing in self._touched:
                self._ground.put(thing)
        keys = [DetectionKey(source, frame.time_s, number) for number in range(self._counts[source, frame.time_s])]
        return Change(
            updated=[thing.group for thing in self._touched],
            absorbed={key: self.key_of(key) for key in self._absorbed if key[:2] != (source, frame.time_s)},
            assigned=[self.key_of(key) for key in keys],
        )

    def groups(self) -> list[Group]:
        """All of them, weak ones too, highest rank first."""
        things = dict.fromkeys(self._thing_of.values())
        return sorted((thing.group for thing in things), key=lambda group: -group.rank)

    def key_of(self, detection: DetectionKey) -> DetectionKey:
        """The key of the group that now holds this detection."""
        return self._thing_of[detection].key

    def members(self, detection: DetectionKey) -> list[DetectionKey]:
        """All the detections of the group that holds this one."""
        return self._thing_of[detection].detections

    def _follow(self, source: str, frame: AnalysedFrame, glimpses: list[Glimpse]) -> None:
        if frame.retraced is not None:
            steps = [(frame, glimpses)]
            for live in frame.retraced:
                known = (g for g in glimpses_in(source, live, None, None) if g.key in self._thing_of)
                steps.append((live, [glimpse for glimpse in known if not glimpse.echo]))
            self._extend(self._second_runs[source], sorted(steps, key=lambda step: step[0].time_s or 0))
            return
        run = self._runs.pop((source, frame.previous_s), None)
        if run is None:
            run = _Run()
            if frame.previous_s is not None:
                self._orphans[source, frame.previous_s] = run
        self._extend(run, [(frame, glimpses)])
        if orphan := self._orphans.pop((source, frame.time_s), None):
            self._extend(run, orphan.head)
            last = (source, orphan.head[-1][0].time_s)
            if self._runs.get(last) is orphan:  # it has got no further, so the run with the longer memory goes on
                self._runs[last] = run
        else:
            self._runs[source, frame.time_s] = run

    def _extend(self, run: _Run, frames: Iterable[tuple[AnalysedFrame, list[Glimpse]]]) -> None:
        for frame, glimpses in frames:
            if len(run.head) < STITCH_FRAMES:
                run.head.append((frame, glimpses))
            for link in run.tracker.step(frame, glimpses):
                if thing := self._join(link.earlier, link.later):
                    thing.note_movement(link.walks, link.fixed_on_lens)

    def _join(self, one: DetectionKey, other: DetectionKey, *, doubles: bool = False) -> Thing | None:
        large, small = sorted((self._thing_of[one], self._thing_of[other]), key=lambda thing: -len(thing.members))
        if large is not small:
            if not doubles and large.seen_beside(small):
                return None
            self._absorbed.append(max(large, small, key=lambda thing: thing.serial).key)
            self._ground.remove(small)
            self._touched.pop(small, None)
            self._thing_of.update(dict.fromkeys(small.detections, large))
            large.absorb(small)
        self._touched[large] = None
        return large
