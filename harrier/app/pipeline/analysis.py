"""Pictures in, facts out. Photos, video chunks and live frames are all analysed by `analyse`."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from harrier.app.pipeline import split_screen
from harrier.app.pipeline.appearance import describe
from harrier.app.pipeline.colours import check_colours, find_colours
from harrier.app.pipeline.decode.decoders import Decoders
from harrier.app.pipeline.decode.media import WHOLE_VIDEO, Chunk, Moment, Pixels
from harrier.app.pipeline.facts import AnalysedFrame, Box, Detection
from harrier.app.pipeline.photo_heading import thumbnail_of
from harrier.app.pipeline.quality import measure_quality
from harrier.model.runtime.detections import DEFAULT_MIN_SCORE, Detections

if TYPE_CHECKING:
    from harrier.model.runtime.detector import Look

# (time_s, (width, height)) -> a person's length in that frame, or None where the ground resolution is not known
PersonSize = Callable[[float | None, tuple[int, int]], float | None]


class Detects(Protocol):
    """A Detector, or a Scheduler that shares one."""

    def detect(self, bgr: Pixels, /, exhaustive: bool = False, person_px: float | None = None) -> "Look": ...


@dataclass(frozen=True, slots=True)
class Search:
    """How to look at one source."""

    exhaustive: bool = False
    colours: tuple[str, ...] = ()  # from colours.CHOICES; "any" means any colour foreign to the terrain
    person_px: PersonSize | None = None  # see `placing.person_size`

    def __post_init__(self) -> None:
        check_colours(self.colours)


USUAL_SEARCH = Search()


class Analysed(NamedTuple):
    frame: AnalysedFrame
    pixels: Pixels  # cut crops from these now, and the file need not be decoded again


def analyse_photo(path: Path, decoders: Decoders, detector: Detects, search: Search = USUAL_SEARCH) -> Analysed:
    moment, pixels = decoders.photo(path)
    return analyse(pixels, moment, detector, search)


def analyse_video(
    path: Path, decoders: Decoders, detector: Detects, search: Search = USUAL_SEARCH, chunk: Chunk = WHOLE_VIDEO
) -> Generator[Analysed, None, None]:
    """The chunk's analysed frames in order. The same chunk always gives the same frames, so it can be redone.

    Raises DamagedVideo after the last readable frame if the chunk is cut off or damaged, and MediaError for any
    other failure. Close the generator to cancel.
    """
    with closing(decoders.chosen_frames(path, chunk)) as frames:
        for moment, pixels in frames:
            yield analyse(pixels, moment, detector, search)


def analyse(pixels: Pixels, moment: Moment, detector: Detects, search: Search = USUAL_SEARCH) -> Analysed:
    height, width = pixels.shape[:2]
    person_px = search.person_px(moment.time_s, (width, height)) if search.person_px else None
    look = detector.detect(pixels, exhaustive=search.exhaustive, person_px=person_px)
    detections = _people(pixels, look)
    if look.sensor == "visible":
        detections += _colour_finds(pixels, search.colours, look.detections, person_px)
    split = split_screen.is_split_screen(pixels, look.inset)
    frame = AnalysedFrame(
        time_s=moment.time_s,
        width=width,
        height=height,
        model=look.model,
        sensor=look.sensor,
        quality=measure_quality(pixels),
        detections=tuple(detections),
        previous_s=moment.previous_s,
        motion=moment.motion,
        notice=look.notice or (split_screen.NOTICE if split else None),
        orientation=moment.orientation,
        exhaustive=search.exhaustive,
        colours=search.colours,
        split_screen=split,
        thumbnail=thumbnail_of(pixels) if moment.time_s is None else b"",
    )
    return Analysed(frame, pixels)


def analyse_further(frame: AnalysedFrame, pixels: Pixels, detector: Detects, search: Search) -> AnalysedFrame:
    """Searches an analysed frame in the ways that it has not been. What is new goes after its detections."""
    person_px = search.person_px(frame.time_s, (frame.width, frame.height)) if search.person_px else None
    found = list(frame.detections)
    if search.exhaustive and not frame.exhaustive:
        look = detector.detect(pixels, exhaustive=True, person_px=person_px)
        found += [replace(each, model=look.model) for each in _people(pixels, look) if _is_new(each, frame.detections)]
    colours = tuple(colour for colour in search.colours if colour not in frame.colours)
    if frame.sensor == "visible":
        people = [each for each in found if each.kind == "person"]
        x, y, w, h = np.array([each.box for each in people], np.float32).reshape(-1, 4).T
        scores = np.array([each.score for each in people], np.float32)
        known = Detections(np.column_stack([x, y, x + w, y + h]), scores, np.zeros(len(people), np.int64))
        found += [each for each in _colour_finds(pixels, colours, known, person_px) if _is_new(each, frame.detections)]
    exhaustive = frame.exhaustive or search.exhaustive
    return replace(frame, detections=tuple(found), exhaustive=exhaustive, colours=frame.colours + colours)


def _people(pixels: Pixels, look: "Look") -> list[Detection]:
    people = []
    for (x, y, w, h), score in zip(look.detections.xywh.tolist(), look.detections.score.tolist(), strict=True):
        box: Box = (round(x, 1), round(y, 1), round(w, 1), round(h, 1))
        people.append(Detection(box, round(score, 4), "person", describe(pixels, box)))
    return people


def _colour_finds(
    pixels: Pixels, colours: tuple[str, ...], people: Detections, person_px: float | None
) -> list[Detection]:
    patches = find_colours(pixels, colours, people, person_px) if colours else []
    return [Detection(patch.box, patch.score, "colour", describe(pixels, patch.box), patch.colour) for patch in patches]


def _is_new(found: Detection, earlier: Sequence[Detection]) -> bool:
    """A second box on something is news only if the first was too weak to alert, and this one is not."""
    x, y, w, h = found.box
    for each in earlier:
        left, top, width, height = each.box
        same = left <= x + w / 2 <= left + width and top <= y + h / 2 <= top + height
        if same and each.kind == found.kind and not each.score < DEFAULT_MIN_SCORE <= found.score:
            return False
    return True
