"""How long exports, the report, imports and pages take: python -m benchmarks.exports [SIGHTINGS ...]

For each 100 sightings the incident has a find, a clue, an unsure one, 50 that are ruled out, 25 frames, 2 segments
and 12 ha of ragged searched ground. The server is a real `harrier serve`. Needs the `test` extra.
"""

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.console import VIEWS, seed
from harrier.app.coverage.tables import ALL_SOURCES, UNKNOWN_DAY, CoverageTile
from harrier.app.footage.tables import Footage
from harrier.app.frames.service import Seen, store_frames
from harrier.app.frames.tables import Crop, Frame
from harrier.app.geo.coverage import TILE, Tile, to_cells
from harrier.app.incidents.schemas import NewIncident
from harrier.app.incidents.service import lock_incident
from harrier.app.incidents.tables import Incident, LogEntry
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.settings import Settings
from harrier.app.sightings.service import publish
from harrier.app.sightings.tables import Sighting
from harrier.app.store.database import Database
from tests.support.console import Console
from tests.support.mapping import mbtiles, plain_tile

NORTH, WEST = 46.218, 7.5  # of the seeded sightings
VERDICTS = ["person", "clue", "unsure", *["nothing"] * 50, *[None] * 47]
Step = tuple[str, Callable[[], object]]


def furnish(console: Console, incident_id: str, count: int) -> None:
    database, draw = Database(Settings(data=console.data)), np.random.default_rng(0)
    with database.write() as db:
        incident = lock_incident(db, incident_id)
        for sighting in db.query(Sighting).all():
            if verdict := VERDICTS[(sighting.number or 0) % 100]:
                sighting.verdict, sighting.verdict_by = verdict, "Ana"
                db.add(LogEntry(incident_id=incident_id, actor="Ana", action="note", text=verdict, detail={}))
            publish(db, incident, sighting)
        seen = Seen(AnalysedFrame.from_json(db.query(Frame).first().facts), [db.query(Crop).first().jpeg] * VIEWS)
        store_frames(db, db.query(Footage).first(), [seen] * (count // VIEWS))
        left, top = (int(cell) // TILE for cell in to_cells(NORTH, WEST))
        tiles = math.ceil(count / 600)
        for n in range(tiles):
            searched = cv2.resize(draw.random((32, 32)), (TILE, TILE), interpolation=cv2.INTER_CUBIC) > 0.2
            cells, (y, x) = Tile(np.stack([searched] * 3).astype(np.uint16)).to_bytes(), divmod(n, math.isqrt(tiles))
            key = {"x": left + x, "y": top + y, "sensor": "visible", "day": UNKNOWN_DAY, "source_id": ALL_SOURCES}
            db.add(CoverageTile(incident_id=incident_id, cells=cells, **key))
        db.add_all(Incident(**NewIncident(name=f"Search {n}").model_dump()) for n in range(count // 10))
    database.close()


def plan(count: int) -> bytes:
    """Round segments of 200 corners, side by side over the searched ground."""
    across, around = math.isqrt(count // 50), np.linspace(0, math.tau, 201)
    centres = [(WEST + n % across * 0.0028, NORTH - n // across * 0.002) for n in range(count // 50)]
    rings = [np.column_stack([x + np.cos(around) * 0.0014, y + np.sin(around) * 0.001]).round(6) for x, y in centres]
    shapes = [{"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring.tolist()]}} for ring in rings]
    return json.dumps({"type": "FeatureCollection", "features": shapes}).encode()


def walk(points: int) -> str:
    fixes = (f'<trkpt lat="{NORTH - n * 1e-6:.6f}" lon="{WEST + math.sin(n / 50) / 1e3:.6f}"/>' for n in range(points))
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{"".join(fixes)}</trkseg></trk></gpx>'


def steps(console: Console, incident_id: str, count: int, folder: Path) -> Iterator[Step]:
    api, base = console.api, f"/api/incidents/{incident_id}"
    api.timeout = None

    def get(path: str) -> bytes:
        return api.get(path).raise_for_status().content

    def post(path: str, **body: object) -> Callable[[], object]:
        return partial(api.ok, "POST", path, **body)

    places = (f"17/{68_240 + n % 100}/{46_520 + n // 100}" for n in range(count))
    base_map = mbtiles(folder / "map.mbtiles", dict.fromkeys(places, plain_tile((90, 120, 80))))
    yield "import segments", post(f"{base}/segments/import", files={"files": ("plan.geojson", plan(count))})
    yield "import a searcher's GPX, 5 points a sighting", post(f"{base}/searchers", content=walk(5 * count))
    yield (
        "import a base map, a tile a sighting",
        post("/api/maps", files={"files": (base_map.name, base_map.read_bytes())}),
    )
    yield "page: incidents, one for 10 sightings", partial(get, "/")
    for page in (f"/incidents/{incident_id}", f"/incidents/{incident_id}/archive", "/status", "/people"):
        yield f"page: {page.replace(incident_id, 'ID')}", partial(get, page)
    for listed in ("segments", "log", "coverage"):
        yield f"list: {listed}", partial(get, f"{base}/{listed}?limit=500")
    for name in ("geojson", "kml", "gpx", "csv", "cot", "segments/kml", "searched/geojson", "gaps/gpx", "pdf"):
        yield f"export: {name}", partial(get, f"{base}/export/{name}")
    yield "export: training set", partial(get, f"{base}/training-set")
    yield "export: folder for any browser", partial(get, f"{base}/folder")
    archive = folder / "archive.zip"
    yield "export: archive", lambda: archive.write_bytes(get(f"{base}/archive"))
    yield "delete the incident", partial(api.ok, "DELETE", base)
    yield "import the archive", post("/api/archives", content=archive.read_bytes())


def measure(count: int) -> dict[str, float]:
    seconds = {}
    with TemporaryDirectory() as folder, Console(Path(folder), "--no-worker") as console:
        incident_id = seed(console, count, photos=5)
        furnish(console, incident_id, count)
        seed(console, 1, photos=1)  # another incident, so that the import has to renumber
        for name, action in steps(console, incident_id, count, Path(folder)):
            started = time.perf_counter()
            action()
            seconds[name] = time.perf_counter() - started
    return seconds


if __name__ == "__main__":
    counts = [int(count) for count in sys.argv[1:]] or [1000, 10_000]
    columns = [measure(count) for count in counts]
    print("| seconds |", *(f"{count:,} sightings |" for count in counts))
    print("|---" * (len(counts) + 1) + "|")
    for step in columns[0]:
        print(f"| {step} |", *(f"{column[step]:.2f} |" for column in columns))
