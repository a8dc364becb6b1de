"""The PDF report: summary, map, finds, clue log, coverage, and what is still open."""

import io
from collections import Counter
from collections.abc import Sequence
from typing import get_args

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from harrier.app.coverage.areas import searched_ground, summary
from harrier.app.exports.areas import SHARE_CAVEAT, hectares, percent
from harrier.app.exports.entries import STANDING, UNREVIEWED, Entry, entries_of, local_text, marked
from harrier.app.exports.paper import DANGER, MUTED, Paper
from harrier.app.exports.report_map import Contents, ReportMap
from harrier.app.footage.tables import Footage
from harrier.app.frames.tables import Crop
from harrier.app.geo.coordinates import DATUM, format_position
from harrier.app.incidents.tables import Incident
from harrier.app.maps.catalogue import installed_maps
from harrier.app.maps.hillshade import Hillshade
from harrier.app.maps.tiles import TileSource
from harrier.app.segments.progress import progress_of
from harrier.app.segments.service import places_of, segments_of
from harrier.app.settings import Settings
from harrier.app.sightings.schemas import Decision
from harrier.app.sightings.tables import Verdict
from harrier.app.store.columns import now
from harrier.app.streams.poses import flown_lines
from harrier.app.streams.tables import Stream
from harrier.app.terrain.service import terrains_of
from harrier.app.tracks.tables import FlownTrack

MAX_OPEN_LISTED = 100
_CROP_MM = 42


class Report:
    def __init__(self, db: Session, settings: Settings, incident: Incident, author: str) -> None:
        self._db, self._settings, self._incident = db, settings, incident
        self._entries = entries_of(db, incident, [*get_args(Decision), UNREVIEWED])
        open_ones = [each for each in self._entries if not each.sighting.verdict or _in_doubt(each)]
        self._open = sorted(open_ones, key=lambda each: (each.status != "unsure", -each.sighting.rank))
        self._segments, self._places = segments_of(db, incident.id), places_of(db, incident.id)
        self._searched = searched_ground(db, incident.id)
        self._made = f"made {local_text(incident, now())} by {author}"
        fonts = sorted(
            path for path in (settings.data / "fonts").glob("[!.]*") if path.suffix.lower() in (".ttf", ".otf")
        )
        self._paper = Paper(marked(incident, incident.name), self._made, incident.drill, fonts)

    def pdf(self) -> bytes:
        for section in (self._summary, self._map, self._finds, self._clues, self._coverage, self._still_open):
            section()
        return bytes(self._paper.output())

    def _summary(self) -> None:
        paper, incident = self._paper, self._incident
        paper.line_of(marked(incident, incident.name), 18, bold=True)
        began = f"Begun {local_text(incident, incident.created_at)}"
        paper.line_of(f"Drone search report, {self._made}. {began}; {incident.status}.", 8, colour=MUTED)
        paper.ln(2)
        if incident.subject:
            paper.line_of(f"Subject: {incident.subject}")
        for place in self._places:
            if place.last_known:
                when = f", at {local_text(incident, place.at)}" if place.at else ""
                paper.line_of(f"Last known position: {format_position(place.lat, place.lon)} ({place.name}){when}")
        counts = Counter(entry.status for entry in self._entries)
        tally = ", ".join(
            f"{counts[status]:,} {status}" for status in (*get_args(Decision), "unreviewed") if counts[status]
        )
        paper.line_of(f"Sightings: {tally or 'none'}", bold=True)
        states = Counter(self._db.scalars(select(Footage.state).filter_by(incident_id=incident.id)))
        warnings = {
            "Sightings still open": len(self._open),
            "Files still being analysed": states["queued"] + states["running"],
            "Files that could not be analysed": states["failed"],
        }
        for warning, count in warnings.items():
            if count:
                paper.line_of(f"{warning}: {count:,}", bold=True, colour=DANGER)

    def _map(self) -> None:
        paper, incident_id = self._paper, self._incident.id
        tracks = [
            line
            for lines in self._db.scalars(select(FlownTrack.lines).filter_by(incident_id=incident_id))
            for line in lines
        ]
        for stream in self._db.scalars(select(Stream).filter_by(incident_id=incident_id)).all():
            tracks += flown_lines(self._db, stream)
        standing = [each for each in self._entries if (each.sighting.verdict or UNREVIEWED) in STANDING]
        contents = Contents(standing, self._segments, self._places, self._searched, tracks)
        if not np.size(extent := contents.extent()):
            paper.heading("Map")
            paper.line_of("Nothing in this incident has a position.")
            return
        paper.heading("Map", room_mm=145)
        credits = {each.source: each.attribution or each.name for each in installed_maps(self._settings) if each.source}
        sources: list[TileSource] = sorted(credits, key=lambda source: source.extent.max_zoom)
        if terrains := terrains_of(self._db, incident_id):
            sources.append(Hillshade(terrains))
        shown = ReportMap(paper, extent).draw(contents, sources)
        base = "".join(f" Base map: {credits[source]}." for source in shown if source in credits)
        paper.line_of(
            f"All positions are {DATUM}. A circle holds the true position 9 times in 10.{base}", 7, colour=MUTED
        )

    def _finds(self) -> None:
        paper, finds = self._paper, self._with("person")
        paper.heading("Finds", room_mm=_CROP_MM + 10 if finds else 6)
        if not finds:
            paper.line_of("No sighting has been confirmed as a person.")
        for entry in finds:
            self._find(entry)

    def _find(self, entry: Entry) -> None:
        paper = self._paper
        if paper.will_page_break(_CROP_MM + 10):
            paper.add_page()
        page, top, margin = paper.page, paper.y, paper.l_margin
        if crop := self._db.get(Crop, entry.sighting.detections[0]["id"]):
            paper.image(io.BytesIO(crop.jpeg), margin, top, _CROP_MM, _CROP_MM, keep_aspect_ratio=True)
        paper.set_left_margin(margin + _CROP_MM + 4)
        paper.line_of(entry.title, 11, bold=True)
        paper.line_of(_position(entry), bold=True)
        if entry.position:
            paper.line_of("   ·   ".join(format_position(*entry.position, style) for style in ("ddm", "mgrs")), 8)
        paper.line_of(f"{entry.remarks.partition(chr(10))[2]}\n{self._note(entry)}".strip(), 8)
        paper.set_left_margin(margin)
        paper.set_y(max(paper.y, top + _CROP_MM if paper.page == page else 0) + 4)

    def _clues(self) -> None:
        clues = self._with("clue")
        self._paper.heading("Clue log", room_mm=25 if clues else 6)
        if clues:
            self._table(clues)
        else:
            self._paper.line_of("No clues.")

    def _coverage(self) -> None:
        paper, areas = self._paper, summary(self._db, self._incident.id)
        paper.heading("Coverage")
        paper.line_of(
            "Searched ground is what analysed frames showed sharply enough to find a person. It is reviewed once no "
            f"sighting on it awaits a verdict. It is never known to be clear. {SHARE_CAVEAT}",
            8,
            colour=MUTED,
        )
        if areas.updating:
            paper.line_of("Coverage was still being worked out.", bold=True, colour=DANGER)
        parts = [(f"{part.sensor}, day {part.day}", part) for part in areas.parts]
        rows = [
            (name, *map(hectares, (part.imaged_m2, part.searched_m2, part.reviewed_m2)))
            for name, part in [*parts, ("All", areas)]
        ]
        paper.rows(("Sensor and day", "Imaged", "Searched", "Reviewed"), (75, 35, 35, 35), rows)
        if self._segments:
            paper.ln(3)
            rows = [
                (
                    each.name,
                    hectares(each.area_m2),
                    percent(each.share_searched),
                    hectares(each.area_m2 * (1 - each.share_searched)),
                )
                for each in (progress_of(segment, self._searched) for segment in self._segments)
            ]
            paper.rows(("Segment", "Area", "Searched", "Left"), (75, 35, 35, 35), rows)

    def _still_open(self) -> None:
        if not self._open:
            return
        self._paper.heading("Still open")
        if len(self._open) > MAX_OPEN_LISTED:
            self._paper.line_of(
                f"The first {MAX_OPEN_LISTED} of {len(self._open):,}. The CSV export can list them all."
            )
        self._table(self._open[:MAX_OPEN_LISTED])

    def _table(self, entries: Sequence[Entry]) -> None:
        def remarks(entry: Entry) -> str:
            verdict = ", by ".join(filter(None, (entry.status, entry.sighting.verdict_by)))
            second = "Awaits a second reviewer." if entry.sighting.awaits_second else ""
            return "\n".join(filter(None, (verdict, second, self._note(entry), entry.teams)))

        rows = [(each.sighting.number, each.captured, _position(each), each.basis, remarks(each)) for each in entries]
        self._paper.rows(("No.", "Captured", f"Position ({DATUM})", "Basis", "Verdict"), (12, 28, 48, 46, 46), rows)

    def _with(self, verdict: str) -> list[Entry]:
        return [entry for entry in self._entries if entry.status == verdict]

    def _note(self, entry: Entry) -> str:
        verdict = self._db.get(Verdict, entry.sighting.verdict_id) if entry.sighting.verdict_id else None
        return f"Note: {verdict.note}" if verdict and verdict.note else ""


def _in_doubt(entry: Entry) -> bool:
    return entry.status == "unsure" or bool(entry.sighting.awaits_second)


def _position(entry: Entry) -> str:
    if entry.position:
        return f"{format_position(*entry.position)} " + (
            "(radius unknown)" if entry.error_m is None else f"±{entry.error_m} m"
        )
    return f"Unknown. The AIRCRAFT was at {format_position(*entry.aircraft)}" if entry.aircraft else "Unknown"
