"""The whole pipeline over files on this machine, with nothing stored."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from harrier.app.geo.corrections import NO_CORRECTIONS, Corrections, find_takeoff
from harrier.app.pipeline.analysis import USUAL_SEARCH, Detects, Search, analyse_photo, analyse_video
from harrier.app.pipeline.decode.decoders import Decoders
from harrier.app.pipeline.decode.media import MediaError
from harrier.app.pipeline.facts import AnalysedFrame, Detection
from harrier.app.pipeline.grouping.grouper import Grouper
from harrier.app.pipeline.grouping.groups import DetectionKey
from harrier.app.pipeline.notices import notices
from harrier.app.pipeline.photo_heading import Shot, compass_of_photos
from harrier.app.pipeline.placing import Placing, PoseAt, person_size
from harrier.app.pipeline.scheduler import Scheduler
from harrier.app.telemetry import Span, Track, continues, file_role, namesakes, read_photo, sidecars_for, video_track
from harrier.errors import HarrierError

if TYPE_CHECKING:
    from harrier.app.geo.terrain import Terrain

FILES_AT_ONCE = 2  # one is decoded while the other has the detector


@dataclass
class Item:
    """One photo or video, and what came of it."""

    path: Path
    name: str  # its file name, or its path where two files share a name
    sidecars: list[Path]
    frames: dict[float | None, AnalysedFrame] = field(default_factory=dict)
    pose_at: PoseAt = lambda time_s: None
    corrections: Corrections = NO_CORRECTIONS
    clock: datetime | None = None  # the camera's own, at the start
    span: Span | None = None
    camera: str | None = None  # of a photo
    shots: list[Shot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None  # a cut-off video has both frames and an error


def find_footage(paths: Sequence[Path], telemetry: Sequence[Path] = ()) -> list[Item]:
    """Folders give their photos, videos and logs. A file that is named outright is tried whatever it is called."""
    files: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            inside = (each for each in sorted(path.rglob("*")) if each.is_file())
            known = (each for each in inside if file_role(each.relative_to(path)) not in ("skip", "unknown"))
            files |= {each.resolve(): each for each in known}
        elif len(paths) == 1 or file_role(path.name) != "skip":  # DJI_* also matches proxies and thumbnails
            files[path.resolve()] = path
    logs = [path for path in files.values() if file_role(path.name) in ("sidecar", "log")]
    footage = [path for path in files.values() if file_role(path.name) not in ("sidecar", "log")]
    names = Counter(path.name for path in footage)
    return [
        Item(
            path,
            path.name if names[path.name] == 1 else path.as_posix(),
            [] if file_role(path.name) == "photo" else [*telemetry, *sidecars_for(path, logs)],
        )
        for path in footage
    ]


@dataclass
class Scan:
    decoders: Decoders
    detector: Detects
    search: Search = USUAL_SEARCH
    terrain: "Terrain | None" = None
    corrections: Corrections = NO_CORRECTIONS
    telemetry_offset_s: float = 0.0
    video_crop: float = 1.0
    on_progress: Callable[[float], object] = lambda files: None  # called with each further share of a file
    grouper: Grouper = field(default_factory=Grouper, init=False)
    _items: dict[str, Item] = field(default_factory=dict, init=False)
    _videos: list[Item] = field(default_factory=list, init=False)

    def run(self, items: Sequence[Item]) -> Iterator[Item]:
        """Each item, in order, once it has been analysed and grouped or has failed.

        After the last, the photos' compasses are checked, which may add notes and replace `grouper`.
        """
        threads = ThreadPoolExecutor(FILES_AT_ONCE)
        try:
            with Scheduler(self.detector) as scheduler:
                for item in threads.map(lambda item: self._analyse(item, scheduler), items):
                    self._group(item)
                    yield item
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        self._check_compasses()

    def detection(self, key: DetectionKey) -> Detection:
        return self._items[key.source].frames[key.time_s].detections[key.number]

    def _analyse(self, item: Item, scheduler: Scheduler) -> Item:
        done = 0.0
        try:
            media = self.decoders.probe(item.path)
            self._read_telemetry(item, media.kind == "photo")
            search = replace(self.search, person_px=person_size(item.pose_at, self.terrain, item.corrections))
            if media.kind == "photo":
                item.frames[None] = analyse_photo(item.path, self.decoders, scheduler, search).frame
            else:
                for frame, _ in analyse_video(item.path, self.decoders, scheduler, search):
                    item.frames[frame.time_s] = frame
                    share = min(1.0, (frame.time_s or 0) / media.duration_s) if media.duration_s else 0.0
                    self.on_progress(share - done)
                    done = share
        except MediaError as error:
            item.error = str(error)
        self.on_progress(1 - done)
        return item

    def _read_telemetry(self, item: Item, is_photo: bool) -> None:
        """Footage is searched even when its telemetry cannot be read."""
        item.corrections = self.corrections if is_photo else replace(self.corrections, crop=self.video_crop)
        try:
            if is_photo:
                photo = read_photo(item.path)
                item.pose_at, item.notes, item.clock = lambda time_s: photo.pose, list(photo.notes), photo.clock
                item.span, item.camera = Span.of(Track([photo.pose], clock=photo.clock)), photo.camera_id
            else:
                sidecars = item.sidecars + namesakes(item.path)
                track = self.decoders.call(video_track, item.path, sidecars, self.telemetry_offset_s)
                item.pose_at, item.notes, item.clock = track.pose_at, list(track.notes), track.clock
                takeoff = self.corrections.takeoff or track.takeoff or find_takeoff(track.poses)
                item.corrections, item.span = replace(item.corrections, takeoff=takeoff), Span.of(track)
        except HarrierError as error:
            item.notes.append(f"Its telemetry cannot be read. {error}")

    def _group(self, item: Item) -> None:
        if item.span and None not in item.frames:  # a split recording took off where its first file says
            for video in self._videos:
                if video.span and continues(video.span, item.span):
                    item.corrections = video.corrections
            self._videos.append(item)
        item.notes += self._place(item) + notices(item.shots)
        self._add(item)
        if None not in item.frames:
            item.pose_at = lambda time_s: None  # an hour's track is large, and has done its work
        self._items[item.name] = item

    def _place(self, item: Item) -> list[str]:
        placing = Placing(item.pose_at, item.frames.values(), self.terrain, item.corrections)
        item.shots = [(frame, placing.view(frame)) for frame in item.frames.values()]
        return placing.notes

    def _add(self, item: Item) -> None:
        for frame, view in item.shots:
            self.grouper.add(item.name, frame, view, clock=item.clock)

    def _check_compasses(self) -> None:
        moved = False
        for flight in _photo_flights(self._items.values()):
            if compass := compass_of_photos(flight, lambda item: item.shots[0]):
                corrections, notes = compass.heeded(self.corrections)
                for item in flight:
                    item.notes += notes
                    if corrections != item.corrections:
                        item.corrections, moved = corrections, True
                        self._place(item)
        if moved:
            self.grouper = Grouper()
            for item in self._items.values():
                self._add(item)


def _photo_flights(items: Iterable[Item]) -> list[list[Item]]:
    photos = [(item, item.span) for item in items if None in item.frames and item.span and item.clock]
    photos.sort(key=lambda photo: (photo[0].camera or "", photo[0].clock))
    flights: list[list[Item]] = []
    for number, (item, span) in enumerate(photos):
        last, last_span = photos[number - 1]
        if not (number and last.camera == item.camera and continues(last_span, span)):
            flights.append([])
        flights[-1].append(item)
    return flights
