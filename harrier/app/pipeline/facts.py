"""What was seen in one frame. These facts are stored once; positions, groups and ranks are derived from them."""

from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass
from typing import Any, Literal

Kind = Literal["person", "colour"]
Box = tuple[float, float, float, float]  # x, y, width, height, in the upright frame's own pixels


@dataclass(frozen=True, slots=True)
class Detection:
    box: Box
    score: float
    kind: Kind = "person"
    look: bytes = b""  # a few hundred bytes on the thing and the ground around it; see `appearance`
    colour: str | None = None  # the name of a colour find's colour
    model: str | None = None  # where a later pass found it: that pass's model


@dataclass(frozen=True, slots=True)
class Quality:
    brightness: float  # the median grey level, 0 to 255
    contrast: float  # the grey levels between the darkest and the brightest fiftieth
    blur_px: float | None  # the width of the sharpest edges in their worst direction; None without edges
    levels: tuple[int, ...] = ()  # median grey levels of a square grid over the frame, row by row


@dataclass(frozen=True, slots=True)
class AnalysedFrame:
    time_s: float | None  # None for a photo
    width: int
    height: int
    model: str
    sensor: str
    quality: Quality
    detections: tuple[Detection, ...] = ()
    previous_s: float | None = None  # time_s of the frame analysed before this one, even in another chunk
    motion: tuple[float, ...] | None = None  # a 3x3 homography, row by row, from that frame's pixels to this one's
    notice: str | None = None  # from the detector, for the operator
    orientation: int = 1  # how the file's pixels were turned upright, as EXIF numbers it; see `placing.view_of`
    exhaustive: bool = False  # whether every tile has been searched
    colours: tuple[str, ...] = ()  # those that it has been searched for
    # Only on a frame from a stream's recording: the live frames just before and after it, with motion measured anew.
    retraced: tuple["AnalysedFrame", ...] | None = None
    split_screen: bool = False
    thumbnail: bytes = b""  # of a photo: a small grey JPEG, by which it is laid on the next; see `photo_heading`

    def to_json(self) -> dict[str, Any]:
        """Plain JSON values. `from_json` reads them back exactly, in this release and in later ones."""
        stored = asdict(self)
        for detection in stored["detections"]:
            detection["look"] = b64encode(detection["look"]).decode()
        stored["thumbnail"] = b64encode(self.thumbnail).decode()
        stored["retraced"] = self.retraced and [each.to_json() for each in self.retraced]
        return stored

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "AnalysedFrame":
        detections = tuple(
            Detection(**found | {"box": tuple(found["box"]), "look": b64decode(found["look"])})
            for found in stored["detections"]
        )
        motion = stored["motion"] and tuple(stored["motion"])
        quality = Quality(**stored["quality"] | {"levels": tuple(stored["quality"].get("levels", ()))})
        typed: dict[str, Any] = {"quality": quality, "detections": detections, "motion": motion}
        if stored.get("retraced") is not None:
            typed["retraced"] = tuple(map(AnalysedFrame.from_json, stored["retraced"]))
        typed["colours"] = tuple(stored.get("colours", ()))
        typed["thumbnail"] = b64decode(stored.get("thumbnail", ""))
        return AnalysedFrame(**stored | typed)
