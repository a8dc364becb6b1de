"""From a simulated flight to sightings, through the real detector."""

import json
import subprocess
import sys

import pytest


def harrier(*arguments, given=None):
    command = [sys.executable, "-m", "harrier", *map(str, arguments)]
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def fly_and_scan(folder, *options):
    harrier("drill", folder, *options)
    scan = harrier("scan", folder / "drill.mp4", "--json")
    return json.loads(harrier("drill", folder, "--check", "-", given=scan))


def test_a_newcomers_drill_finds_its_people(tmp_path):
    result = fly_and_scan(tmp_path)
    assert result["found"] >= 4
    assert result["sightings_per_person"] <= 1.2
    assert result["merged"] == 0
    assert result["median_error_m"] < 3


@pytest.mark.parametrize("name", ["heridal-med_train_MED_1023.jpg", "heridal-zri_train_ZRI_2006.jpg"])
def test_over_real_ground_each_person_is_one_sighting(tmp_path, shared_data, name):
    wild = shared_data / "wild"
    result = fly_and_scan(tmp_path, "--picture", wild / "images" / name, "--labels", wild / "train.json")
    assert result["found"] >= result["people"] / 2
    assert result["sightings_per_person"] <= 1.2
    assert result["merged"] == 0
    assert result["inside_radius"] >= 0.85
