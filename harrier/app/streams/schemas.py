from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AwareDatetime, Field, computed_field, model_validator

from harrier.app.geo.pose import AltitudeDatum
from harrier.app.store.columns import now
from harrier.app.streams.mavlink_link import parse_mavlink_address
from harrier.app.web.schema import Input, Name, Output

State = Literal["connecting", "live", "stalled", "stopped"]
Transport = Literal["auto", "tcp", "udp"]
SHOWN_STALE_S = 3.0  # a report may be a second old before the worker passes it on
MAX_TIME_S = 10**9


def _mavlink_address(address: str) -> str:
    parse_mavlink_address(address := address.strip().lower())
    return address


Url = Annotated[str, Field(max_length=2000, examples=["rtsp://pilot:secret@192.168.8.20:8554/drone"])]
MavlinkAddress = Annotated[str, Field(max_length=300, examples=["udp://:14550"]), AfterValidator(_mavlink_address)]
Angle = Annotated[float, Field(ge=-360, le=360)]
Pitch = Annotated[float, Field(ge=-180, le=90)]
FieldOfView = Annotated[float, Field(gt=0, lt=180)]
Height = Annotated[float, Field(ge=-2000, le=20_000)]
Time = Annotated[float, Field(ge=0, le=MAX_TIME_S)]


class Camera(Input):
    """What the telemetry lacks or has wrong."""

    tilt: Pitch | None = Field(default=None, description="Where telemetry has none; -90 is straight down.")
    hfov: FieldOfView | None = Field(default=None, description="Where telemetry has none.")
    heading_offset: Angle = 0


class StreamChange(Input):
    """Only the fields that are sent change."""

    name: Name = ""
    url: Url = ""
    transport: Transport = Field("auto", description="`auto` tries TCP, then UDP.")
    mavlink: MavlinkAddress | None = None
    mavlink_system: int | None = Field(None, ge=1, le=255, description="Needed if several aircraft share the link.")
    telemetry_delay_s: float = Field(0, ge=-1, le=60, description="How much later than its telemetry a frame arrives.")
    camera_follows_nose: bool = Field(False, description="Take the aircraft's heading where the camera's is unknown.")
    corrections: Camera = Camera()


class NewStream(StreamChange):
    name: Name
    push: bool = Field(False, description="The pilot sends to the console, instead of the console reading `url`.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.push == bool(self.url.strip()):
            raise ValueError("Give either a `url` to read, or `push`: true.")
        return self


class Aircraft(Output):
    lat: float
    lon: float
    height_m: float | None
    heading: float | None
    time_s: float
    at: datetime
    footprint: list[tuple[float, float]] | None = Field(description="[lon, lat] round the ground last analysed.")


class LogOut(Output):
    footage_id: str
    name: str
    shift_s: float


class StreamOut(Output):
    """Also the data of the events stream.created and stream.updated."""

    id: str
    incident_id: str
    name: str
    url: Annotated[str | None, AfterValidator(lambda url: url or None)] = Field(
        validation_alias="shown_url", description="Only its scheme, host and port. Null for a pushed stream."
    )
    transport: Transport
    state: State
    reason: str | None
    frames_analysed: int
    frames_skipped: int
    frames_revisited: int = Field(description="Skipped frames that were analysed later, from the recording.")
    delay_s: float | None
    created_at: datetime
    recording_error: str | None
    mavlink: str | None
    mavlink_system: int | None
    telemetry_delay_s: float
    telemetry_error: str | None
    camera_follows_nose: bool
    corrections: Camera
    logs: list[LogOut]
    aircraft: Aircraft | None = Field(description="The last position reported; see `telemetry`.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def push(self) -> bool:
        return self.url is None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def telemetry(self) -> Literal["none", "fresh", "stale"]:
        if self.aircraft is None:
            return "none"
        return "fresh" if (now() - self.aircraft.at).total_seconds() <= SHOWN_STALE_S else "stale"


class NewPose(Input):
    utc: AwareDatetime | None = Field(None, description="When it was true. Unset: now.")
    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)
    height_m: Height | None = Field(None, description="Above take-off.")
    altitude_m: Height | None = None
    altitude_datum: AltitudeDatum | None = None
    yaw: Angle | None = Field(None, description="The camera's, clockwise from true north.")
    pitch: Pitch | None = None
    roll: Angle | None = None
    hfov: FieldOfView | None = None
    range_m: float | None = Field(None, gt=0, le=100_000, description="Laser range along the centre ray.")
    heading: Angle | None = Field(None, description="Of the aircraft's nose.")

    @model_validator(mode="after")
    def _has_a_fix(self) -> Self:
        if self.lat == self.lon == 0:
            raise ValueError("0, 0 is what a receiver reports without a fix. Send nothing until it has one.")
        return self


class NewLog(Input):
    footage_id: str
    shift_s: float = Field(0, ge=-(10**8), le=10**8, description="Added to the log's clock to give the console's.")


class TrackLines(Output):
    lines: list[list[tuple[float, float]]] = Field(description="Runs of [lon, lat], broken where reports stopped.")


class MomentOut(Output):
    footage_id: str | None = Field(description="The piece of the recording; null while it is still being written.")
    name: str | None
    time_s: float = Field(description="Within that piece.")
    clip_url: str


class PushAddress(Output):
    protocol: Literal["rtmp", "srt", "rtsp"]
    url: str
    qr: str = Field(description="The same as a QR code: an SVG in a data: URL.")


class PushOut(Output):
    key: str
    addresses: list[PushAddress]
    other_hosts: list[str] = Field(description="This machine's addresses on its other networks.")
    problem: str | None = Field(description="Why a pilot cannot send now.")


class Tap(Input):
    time_s: Time = Field(description="Of the picture that was on screen.")
    x: float = Field(ge=0, description="In the source's own pixels.")
    y: float = Field(ge=0)
