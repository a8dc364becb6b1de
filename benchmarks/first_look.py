"""What the first look costs in people found: python benchmarks/first_look.py LABELS.json [--enlarge 2.1]

Both searches are allowed equal numbers of strays: from half to twice what the exhaustive one has at the default
threshold. The shares found are averaged over that range, since at any one number a few strays move them by points.
"""

import itertools
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np

from harrier.model.runtime.detections import DEFAULT_MIN_SCORE, Detections
from harrier.model.runtime.detector import Detector
from harrier.model.training.evaluation.conditions import Pixels
from harrier.model.training.evaluation.found import tally
from harrier.model.training.evaluation.passes import Detect, Pass, detect_all, detect_shrunk, detect_simulated
from harrier.model.training.labels import read_labels


def transposed(detect: Detect) -> Detect:
    """Upright people then lie across the picture, with their heads to the left and the right in turn."""
    mirrored = itertools.cycle([False, True])

    def detect_transposed(pixels: Pixels) -> Detections:
        if next(mirrored):
            found = detect(cv2.rotate(pixels, cv2.ROTATE_90_CLOCKWISE))
            return replace(found, xyxy=found.xyxy[:, [1, 2, 3, 0]] * [1, -1, 1, -1] + [0, len(pixels)] * 2)
        found = detect(cv2.transpose(pixels))
        return replace(found, xyxy=found.xyxy[:, [1, 0, 3, 2]])

    return detect_transposed


def shares(default: Pass, exhaustive: Pass) -> str:
    quick, whole = (tally(each.images, each.detections, on_all_photos=True) for each in (default, exhaustive))
    rates = whole.false_alarms(DEFAULT_MIN_SCORE) * np.geomspace(0.5, 2, 21)
    at_equal_strays = (f"{each.mean_found_at(rates):.1%}" for each in (quick, whole))
    by_default = (
        f"{each.found(DEFAULT_MIN_SCORE):.1%}, {np.sum(each.alarm_scores >= DEFAULT_MIN_SCORE)}"
        for each in (quick, whole)
    )
    return " | ".join([*at_equal_strays, *by_default])


@click.command(help=__doc__)
@click.argument("labels", type=click.Path(exists=True, path_type=Path))
@click.option("--enlarge", default=1.0, help="Thermal frames get a first look only at the size of a 1080p stream.")
@click.option("--every", default=1, help="Use every Nth image.")
def main(labels: Path, enlarge: float, every: int) -> None:
    images = read_labels(labels, {"person": ["person", "pedestrian", "people"]}).images[::every]
    detector = Detector()

    def search(exhaustive: bool) -> Detect:
        def detect(pixels: Pixels) -> Detections:
            enlarged = cv2.resize(pixels, None, fx=enlarge, fy=enlarge)
            return detector.detect(enlarged, exhaustive).detections.moved(1 / enlarge)

        return detect

    trials = {
        "as recorded": lambda detect: detect_all(images, detect),
        "shrunk to 8–16 px": lambda detect: detect_shrunk(images, detect),
        "dusk": lambda detect: detect_simulated(images, detect, "dusk"),
        "lying": lambda detect: detect_all(images, transposed(detect)),
        "half hidden": lambda detect: detect_simulated(images, detect, "half-hidden"),
    }
    if enlarge != 1:
        del trials["dusk"]  # means nothing for heat
    print("| | default | exhaustive | at 0.5: default, strays | exhaustive, strays |\n" + "|---" * 5 + "|")
    for name, trial in trials.items():
        print(f"| {name} | {shares(trial(search(False)), trial(search(True)))} |", flush=True)


if __name__ == "__main__":
    main()
