"""The operator's corrections of a flight."""

from typing import Any

from sqlalchemy.orm import Session

from harrier.app.accounts.schemas import Actor
from harrier.app.flights.members import LOG_OFFSET, members_of, set_corrections, shared_corrections, summary_of
from harrier.app.flights.moves import moved
from harrier.app.flights.schemas import FlightChange, FlightOut, Place
from harrier.app.footage.service import inspect_again
from harrier.app.footage.tables import Footage
from harrier.app.geo.earth import LatLon, distance_m
from harrier.app.geo.typed_position import parse_position
from harrier.app.incidents.service import record
from harrier.app.incidents.tables import Incident
from harrier.app.refusals import Conflict, Invalid
from harrier.app.tracks.geometry import recorded_takeoff
from harrier.app.tracks.service import camera_clock
from harrier.app.tracks.tables import FlownTrack
from harrier.errors import HarrierError

_FURTHEST_TAKEOFF_M = 30_000
_WORDS = {
    "tilt": "tilt",
    "hfov": "field of view",
    "crop": "crop factor",
    "heading_offset": "heading offset",
    "heading_source": "heading's source",
    "takeoff": "take-off point",
    "level": "take-off height",
    "clock_offset_s": "clock offset",
    LOG_OFFSET: "log offset",
}


def track_of(db: Session, footage: Footage) -> FlownTrack:
    track = db.get(FlownTrack, footage.id)
    if track is None:
        raise Conflict(f"{footage.name} is not a photo or video whose telemetry has been read.")
    return track


def describe(db: Session, footage: Footage) -> FlightOut:
    track = track_of(db, footage)
    members = members_of(db, track)
    given: dict[str, Any] = footage.corrections | {"takeoff": _place(footage.corrections.get("takeoff"))}
    return FlightOut(
        footage_id=footage.id,
        files=[member.name for member, _ in members],
        lacks_tilt=any(summary_of(each).lacks_tilt for _, each in members),
        lacks_lens=any(summary_of(each).lacks_lens for _, each in members),
        recorded_takeoff=_place(recorded_takeoff(db, track)),
        log_start_s=summary_of(track).log_start_s,
        camera_clock=camera_clock(db, footage.id, 0),
        **given,
    )


def changes_in(db: Session, footage: Footage, change: FlightChange) -> dict[str, Any]:
    changes = change.model_dump(exclude_unset=True)
    if change.takeoff is not None:
        changes["takeoff"] = list(_takeoff(track_of(db, footage), change.takeoff))
        changes["level"] = None
    if change.log_offset_s and footage.kind != "video":
        raise Invalid("Only a video has a log offset.")
    if change.crop and footage.kind != "video":
        raise Invalid("Only a video has a crop factor.")
    if "heading_offset" in changes and change.heading_offset != footage.corrections.get("heading_offset"):
        changes["heading_source"] = None
    return changes


def correct(db: Session, incident: Incident, footage: Footage, actor: Actor, changes: dict[str, Any]) -> None:
    """A change to None withdraws that correction."""
    members = members_of(db, track_of(db, footage))
    changes = {name: value for name, value in changes.items() if value != footage.corrections.get(name)}
    if not changes:
        return
    shared = _without_nones(shared_corrections(footage) | changes | {LOG_OFFSET: None})
    moved(db, incident, set_corrections(db, incident, members, shared))
    if LOG_OFFSET in changes:
        footage.corrections = _without_nones(shared | {LOG_OFFSET: changes[LOG_OFFSET]})
        inspect_again(db, incident, footage)
    said = "; ".join(f"{_WORDS[name]} {_in_words(v)}" for name, v in changes.items())
    text = f"Corrected the flight of {footage.name}: {said}"
    record(db, incident, actor, "flight.corrected", text, footage_id=footage.id, **changes)


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return "{takeoff_above_m:+} m from the landmark at {lat:.5f}, {lon:.5f}".format(**value)
    return "withdrawn" if value is None else str(value)


def _takeoff(track: FlownTrack, given: Place | str) -> LatLon:
    try:
        place = parse_position(given) if isinstance(given, str) else (given.lat, given.lon)
    except HarrierError as error:
        raise Invalid(str(error)) from None
    start = summary_of(track).start
    if start and (apart_m := distance_m(start, place)) > _FURTHEST_TAKEOFF_M:
        raise Invalid(f"That take-off point is {apart_m / 1000:,.0f} km from the flight. Check its signs and order.")
    return place


def _place(place: LatLon | None) -> Place | None:
    return Place(lat=place[0], lon=place[1]) if place else None


def _without_nones(corrections: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in corrections.items() if value is not None}
