from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from harrier.app.geo.corrections import HeadingSource, Level
from harrier.app.telemetry.video import MAX_OFFSET_S
from harrier.app.web.schema import Input, Output

_MAX_CLOCK_OFFSET_S = 60 * 366 * 86_400  # a camera that lost its clock starts again in 1970


class Place(Input):
    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)


class FlightChange(Input):
    """Only the fields that are sent change, and null withdraws a correction."""

    model_config = ConfigDict(extra="forbid")

    tilt: float | None = Field(None, ge=-90, le=0, description="Used where none is recorded. -90 is straight down.")
    hfov: float | None = Field(None, ge=1, le=150, description="Degrees across, unzoomed. Used where none is recorded.")
    crop: float | None = Field(None, ge=1, le=10, description="How many times a video mode narrows the lens's view.")
    heading_offset: float | None = Field(None, ge=-180, le=180, description="Degrees added to the camera's heading.")
    takeoff: Place | Annotated[str, Field(max_length=200)] | None = Field(None, description="Or a typed position.")
    level: None = Field(None, description="Only a landmark sets the take-off's height. A take-off point withdraws it.")
    clock_offset_s: float | None = Field(
        None, ge=-_MAX_CLOCK_OFFSET_S, le=_MAX_CLOCK_OFFSET_S, description="Added to capture times."
    )
    log_offset_s: float | None = Field(
        None,
        ge=-MAX_OFFSET_S,
        le=MAX_OFFSET_S,
        description="For this video alone: each frame takes the telemetry of that much later.",
    )


class Landmark(Place):
    frame_id: int = Field(description="An analysed frame of this file.")
    pixel: tuple[float, float] = Field(description="Where the landmark is in that frame.")
    corrects: Literal["heading", "height", "clock"] = Field(
        "heading", description="Sets `heading_offset`, `level` (the take-off's height) or a video's `log_offset_s`."
    )


class FlightOut(Output):
    """A file's flight, with the operator's corrections. Null means that none is given."""

    footage_id: str
    files: list[str] = Field(description="The names of the flight's files, in order. Corrections apply to all.")
    lacks_tilt: bool
    lacks_lens: bool
    recorded_takeoff: Place | None = Field(description="Known when the telemetry starts on the ground.")
    log_start_s: float | None = Field(description="The flight log's time at the video's first frame.")
    camera_clock: datetime | None = Field(description="At the file's start, corrected. Its zone is unknown.")
    tilt: float | None = None
    hfov: float | None = None
    crop: float | None = None
    heading_offset: float | None = None
    heading_source: HeadingSource = "compass"
    takeoff: Place | None = None
    level: Level | None = None
    clock_offset_s: float | None = None
    log_offset_s: float | None = None


class FrameChoice(Output):
    """An analysed frame in which to look for a landmark."""

    id: int
    time_s: float | None
    width: int
    height: int
