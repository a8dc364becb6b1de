"""What a user waits for, from file to sightings: python -m benchmarks.footage speed|memory PHOTO

PHOTO is a real aerial photo of 4000×3000 px or more. The videos fly to and fro over it, so that the ground crosses the
frame in 8 s. Times are of whole commands, start-up included, and the median of three runs.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import av
import click
import cv2
import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

from tests.pipeline.pan import Pan
from tests.support.console import HARRIER, Console
from tests.support.processes import program

CROSSING_S = 8
RUNS = 3
SAYS = "(text) => document.querySelector('#panel-footage [data-ref=summary]').textContent.startsWith(text)"
PHOTO = click.argument("photo", type=click.Path(exists=True, path_type=Path))


def survey(ground: np.ndarray, size_wh: tuple[int, int], path: Path, loops: int, codec: str = "libx264") -> float:
    """Writes `loops` flights out and back, and returns their length in seconds."""
    pan = Pan(ground, size_wh, 2 * CROSSING_S, [(0, 0), (0, size_wh[1]), (0, 0)])
    once = pan.write(path.with_stem("once"), codec=codec, crf=23)
    subprocess.run(
        [program("ffmpeg"), "-v", "error", "-stream_loop", str(loops - 1), "-i", once, "-c", "copy", path], check=True
    )
    return loops * pan.seconds


def copies(picture: np.ndarray, count: int, folder: Path) -> Path:
    """Each differs, or the console would recognise it as a duplicate."""
    folder.mkdir()
    for number in range(count):
        cv2.imwrite(str(folder / f"{number:04}.jpg"), np.roll(picture, 16 * number, 1))
    return folder


def scan(path: Path) -> tuple[dict[str, Any], int]:
    """The result, and the peak memory of the command with its children."""
    with tempfile.TemporaryFile() as output:
        process, peak = psutil.Popen([*HARRIER, "scan", path, "--json"], stdout=output, stderr=subprocess.DEVNULL), 0
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            time.sleep(0.05)
        output.seek(0)
        return json.load(output), peak


def decode(path: Path) -> None:
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def timed(action: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def medians(trials: dict[str, Callable[[], float]]) -> str:
    """The trials take turns, so that a slow minute does not fall on one of them."""
    seconds = np.median([[trial() for trial in trials.values()] for _ in range(RUNS)], axis=0)
    return ", ".join(f"{name} {each:.1f} s" for name, each in zip(trials, seconds, strict=True))


def by_rest(console: Console, files: list[Path]) -> float:
    return timed(console.api.scan, console.api.new_incident(), *files)


def by_browser(console: Console, page: Page, files: list[Path]) -> float:
    page.goto(f"{console.url}/incidents/{console.api.new_incident()}", wait_until="networkidle")
    began = time.perf_counter()
    page.locator("input[data-ref=files]").set_input_files(files)
    page.wait_for_function(SAYS, arg=f"{len(files)} of {len(files)} photos and videos", polling=100, timeout=0)
    seconds = time.perf_counter() - began
    page.goto("about:blank")
    return seconds


@click.group(help=__doc__)
def main() -> None: ...


@main.command()
@PHOTO
def speed(photo: Path) -> None:
    ground = cv2.imread(str(photo))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print(f"one photo, start to result: {timed(scan, photo):.2f} s")
        video, photos = folder / "survey.mp4", copies(ground, 30, folder / "photos")
        length_s = survey(ground, (1920, 1080), video, loops=4)
        with Console(folder, second_pass=False) as console, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=program("chromium"))
            page = browser.new_page(extra_http_headers={"Authorization": f"Bearer {console.token}"})
            console.api.scan(console.api.new_incident(), photo)
            for name, path, files in (
                (f"{length_s} s of 1080p30", video, [video]),
                ("30 photos", photos, sorted(photos.iterdir())),
            ):
                trials = {
                    "REST": partial(by_rest, console, files),
                    "browser": partial(by_browser, console, page, files),
                }
                print(f"{name}: {medians({'scan': partial(timed, scan, path)} | trials)}")
        large = folder / "large.mp4"
        length_s = survey(np.vstack([ground, ground[::-1]]), (3840, 2160), large, loops=2, codec="libx265")
        trials = {"scan": partial(timed, scan, large), "decoding alone": partial(timed, decode, large)}
        print(f"{length_s} s of 4K30 H.265: {medians(trials)}")


@main.command()
@PHOTO
@click.option("--width", default=1920, help="Of the video and the photos.")
def memory(photo: Path, width: int) -> None:
    ground, size_wh = cv2.imread(str(photo)), (width, width * 9 // 32 * 2)
    with tempfile.TemporaryDirectory() as scratch:
        for minutes in (6, 60):
            survey(ground, size_wh, video := Path(scratch) / f"{minutes}.mp4", round(minutes * 30 / CROSSING_S))
            print(f"{minutes} minutes: {scan(video)[1] / 1e6:.0f} MB", flush=True)
        for count in (200, 2000):
            photos = copies(ground[: size_wh[1], :width], count, Path(scratch) / str(count))
            print(f"{count} photos: {scan(photos)[1] / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
