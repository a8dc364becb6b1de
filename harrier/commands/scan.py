"""`harrier scan`: the console's search, on files, with nothing stored."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harrier.errors import HarrierError
from harrier.model.runtime.detections import DEFAULT_MIN_SCORE, STORED_MIN_SCORE

if TYPE_CHECKING:
    from harrier.app.pipeline.grouping.groups import Group
    from harrier.app.pipeline.scan import Item, Scan

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False), metavar="PATH...")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "--min-score", type=click.FloatRange(0, 1), default=DEFAULT_MIN_SCORE, show_default=True, help="Lower finds more."
)
@click.option("--model", metavar="NAME", help="A model's name or .onnx file. By default each frame picks its own.")
@click.option("--exhaustive", is_flag=True, help="Search every tile, with no first look. Slower.")
@click.option(
    "--colour",
    "colours",
    multiple=True,
    metavar="NAME",
    help="Also find this colour, or `any` strange one. Repeatable.",
)
@click.option("--telemetry", type=_FILE, multiple=True, help="Subtitles or a flight log for the videos. Repeatable.")
@click.option(
    "--telemetry-offset", type=float, default=0.0, metavar="SECONDS", help="Use telemetry of this much later."
)
@click.option("--dem", type=_FILE, help="A GeoTIFF elevation model. Without one, the ground is taken as flat.")
@click.option("--takeoff", metavar="POSITION", help="Where the aircraft took off, in any coordinate format.")
@click.option("--tilt", type=click.FloatRange(-90, 0), help="The camera's, where not recorded; -90 is straight down.")
@click.option("--heading-offset", type=click.FloatRange(-360, 360), default=0.0, help="Degrees to add to the heading.")
@click.option(
    "--crop", type=click.FloatRange(1, 10), default=1.0, help="How many times the videos' mode narrows the view."
)
def command(
    paths: tuple[Path, ...],
    as_json: bool,
    min_score: float,
    model: str | None,
    exhaustive: bool,
    colours: tuple[str, ...],
    telemetry: tuple[Path, ...],
    telemetry_offset: float,
    dem: Path | None,
    takeoff: str | None,
    tilt: float | None,
    heading_offset: float,
    crop: float,
) -> None:
    """Find people in photos, videos and folders of them."""
    from harrier.app.pipeline.decode.decoders import Decoders

    # The decoders warm up while this process loads the rest.
    with Decoders(ready=1) as decoders:
        from harrier.app.geo.corrections import Corrections
        from harrier.app.geo.typed_position import parse_position
        from harrier.app.pipeline.analysis import Search
        from harrier.app.pipeline.colours import parse_colours
        from harrier.app.pipeline.scan import Scan, find_footage
        from harrier.model.runtime.detector import Detector

        search = Search(exhaustive, parse_colours(",".join(colours)))
        corrections = Corrections(heading_offset, tilt=tilt, takeoff=parse_position(takeoff) if takeoff else None)
        items = find_footage(paths, telemetry)
        if not items:
            raise HarrierError("There is no photo or video among those paths.")
        terrain = None
        if dem:
            from harrier.app.geo.terrain import Terrain

            terrain = Terrain(dem)
        detector = Detector(model, min_score=min(min_score, STORED_MIN_SCORE))
        why = f" ({detector.device_note})" if detector.device_note else ""
        click.echo(f"Device: {detector.device}{why}", err=True)
        scan = Scan(decoders, detector, search, terrain, corrections, telemetry_offset, crop)
        _run(scan, items)

    groups = [group for group in scan.grouper.groups() if group.score >= min_score]
    frames = sum(len(item.frames) for item in items)
    if as_json:
        sightings = [_sighting(number, group, scan) for number, group in enumerate(groups, 1)]
        files = [
            {"source": i.name, "frames_analysed": len(i.frames), "error": i.error, "notes": i.notes} for i in items
        ]
        click.echo(
            json.dumps({"frames_analysed": frames, "sightings": sightings, "files": files, "device": detector.device})
        )
    else:
        for number, group in enumerate(groups, 1):
            click.echo(_line(number, group, scan))
        failed = sum(item.error is not None for item in items)
        click.echo(f"Sightings: {len(groups)}. Frames analysed: {frames}. Files with errors: {failed} of {len(items)}.")
    if not frames:
        raise HarrierError("Nothing could be searched.")


def _run(scan: "Scan", items: list["Item"]) -> None:
    from tqdm import tqdm

    told: set[str] = set()
    layout = "{l_bar}{bar}| {elapsed}, {remaining} left"
    with tqdm(total=len(items) + 1e-6, bar_format=layout, disable=None, leave=False) as progress:
        scan.on_progress = progress.update
        for item in scan.run(items):
            # What holds for one photo of a flight holds for hundreds, so each note is given once.
            for message in filter(None, [*(note for note in item.notes if note not in told), item.error]):
                with tqdm.external_write_mode():
                    click.echo(f"{click.format_filename(item.name)}: {message}", err=True)
            told.update(item.notes)
    for item in items:  # what only a whole flight of photos shows
        for note in (note for note in item.notes if note not in told):
            click.echo(f"{click.format_filename(item.name)} and the rest of its flight: {note}", err=True)
        told.update(item.notes)


def _sighting(number: int, group: "Group", scan: "Scan") -> dict[str, Any]:
    position, aircraft = group.position, group.seen_from
    detections = {key: scan.detection(key) for key in (*group.best, *scan.grouper.members(group.key))}
    return {
        "id": number,
        "kind": group.kind,
        "colour": group.colour,
        "score": group.score,
        "lat": position and position.lat,
        "lon": position and position.lon,
        "error_m": position and round(position.error_m, 1),
        "basis": position and position.basis,
        "unplaced": group.unplaced,
        "seen_from": aircraft and {"lat": aircraft.lat, "lon": aircraft.lon, "height_m": aircraft.height_m},
        "trail": [{"lat": point.lat, "lon": point.lon, "time_s": point.time_s} for point in group.trail],
        "fixed_on_lens": group.fixed_on_lens,
        "detections": [
            {"source": key.source, "time_s": key.time_s, "box": detection.box, "score": detection.score}
            for key, detection in detections.items()
        ],
    }


def _line(number: int, group: "Group", scan: "Scan") -> str:
    from harrier.app.geo.coordinates import format_position

    if position := group.position:
        where = f"{format_position(position.lat, position.lon)} ± {position.error_m:.0f} m"
    elif (aircraft := group.seen_from) and aircraft.lat is not None and aircraft.lon is not None:
        where = f"no position; the aircraft was at {format_position(aircraft.lat, aircraft.lon)}"
    else:
        where = "no position"
    best = group.best[0]
    x, y, w, h = scan.detection(best).box
    what = "person" if group.kind == "person" else f"{group.colour} patch"
    what += ", perhaps a speck on the lens" if group.fixed_on_lens else ", moving" if group.trail else ""
    when = "" if best.time_s is None else f" at {best.time_s:.1f} s"
    seen = f"{click.format_filename(best.source)}{when}, pixel {x + w / 2:.0f} {y + h / 2:.0f}"
    return f"{number:>3}  {group.score:.2f}  {what}  {where}  ({seen})"
