"""What a drill's flight really showed, and how a scan of it compares."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from harrier.app.drill.flight import FPS, Flight
from harrier.app.drill.mark import MARK
from harrier.app.geo.earth import distance_m, to_degrees

Json = Mapping[str, Any]


def answers_of(flight: Flight) -> dict[str, Any]:
    boxes = flight.scene.people_xyxy
    lats, lons = to_degrees(flight.centre, *flight.scene.to_metres((boxes[:, :2] + boxes[:, 2:]) / 2).T)
    return {
        "drill": MARK,
        "version": 1,
        "generated_people": flight.scene.empty is not None,
        "people": [{"id": i + 1, "lat": float(lats[i]), "lon": float(lons[i])} for i in range(len(boxes))],
        "fps": FPS,
        "frames": [{str(i + 1): box for i, box in flight.people_in(moment).items()} for moment in flight.moments],
    }


@dataclass(frozen=True)
class Result:
    people: int
    found: int
    sightings_per_person: float | None
    merged: int  # sightings that hold two or more people
    false_alarms: int
    median_error_m: float | None
    inside_radius: float | None


def compare(answers: Json, sightings: Sequence[Json]) -> Result:
    """A sighting, as `harrier scan --json` prints it, shows the people in whose boxes its detections are centred."""
    places = {str(person["id"]): (person["lat"], person["lon"]) for person in answers["people"]}
    found: set[str] = set()
    true = merged = 0
    misses = []
    for sighting in sightings:
        hits = [hit for detection in sighting["detections"] if (hit := _people_under(answers, detection))]
        if not hits:
            continue
        true += 1
        # Boxes overlap where people stand close, so it is one person if one of them fits every detection.
        fits_all = [person for person in hits[0] if all(person in hit for hit in hits)]
        merged += not fits_all
        nearest = [hit[0] for hit in hits]
        person = max(fits_all or nearest, key=nearest.count)
        found.add(person)
        if sighting["lat"] is not None:
            misses.append((distance_m(places[person], (sighting["lat"], sighting["lon"])), sighting["error_m"]))
    return Result(
        people=len(places),
        found=len(found),
        sightings_per_person=true / len(found) if found else None,
        merged=merged,
        false_alarms=len(sightings) - true,
        median_error_m=median(miss for miss, _ in misses) if misses else None,
        inside_radius=sum(miss <= radius for miss, radius in misses) / len(misses) if misses else None,
    )


def _people_under(answers: Json, detection: Json) -> list[str]:
    """Nearest first."""
    left, top, width, height = detection["box"]
    x, y = left + width / 2, top + height / 2
    frame = answers["frames"][round(detection["time_s"] * answers["fps"])]
    offsets = {
        person: math.hypot(x - left - width / 2, y - top - height / 2)
        for person, (left, top, width, height) in frame.items()
        if left <= x <= left + width and top <= y <= top + height
    }
    return sorted(offsets, key=offsets.__getitem__)
