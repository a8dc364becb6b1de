"""`harrier scan`, with the shipped detector."""

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

from harrier.app.pipeline.scan import Scan, find_footage
from tests.pipeline.painted import FigureDetector, paint
from tests.pipeline.pan import Pan


def harrier_scan(*arguments):
    command = [sys.executable, "-m", "harrier", "scan", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def scanned(*arguments):
    result = harrier_scan(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_a_card_gives_its_footage_with_the_right_sidecars(tmp_path):
    names = "a/DJI_1.MP4 a/dji_1.srt a/DJI_1.LRF a/._DJI_1.MP4 b/DJI_1.MP4 b/DJI_2.JPG MISC/THM/DJI_1.jpg log.csv x.pdf"
    for name in names.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b/DJI_1.SRT").touch()
    first, second, photo = find_footage([tmp_path, tmp_path / "b/DJI_2.JPG"])
    assert (first.name, photo.name) == ((tmp_path / "a/DJI_1.MP4").as_posix(), "DJI_2.JPG")
    assert set(first.sidecars) == {tmp_path / "a/dji_1.srt", tmp_path / "log.csv"}
    assert set(second.sidecars) == {tmp_path / "b/DJI_1.SRT", tmp_path / "log.csv"}


def test_a_cut_off_video_keeps_its_sightings_and_a_bad_file_fails_alone(decoders, ground, tmp_path):
    video = Pan(paint(ground, [(200, 100), (2200, 900)]), (480, 270), 4).write(tmp_path / "cut.mkv")
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    (tmp_path / "empty.mp4").touch()
    cv2.imwrite(str(tmp_path / "good.jpg"), paint(ground[:300, :400], (99, 99)))
    progress = []
    scan = Scan(decoders, FigureDetector(), on_progress=progress.append)
    cut, empty, good = scan.run(find_footage([tmp_path]))
    assert ("cut off" in cut.error, empty.error, good.error) == (True, "The file is empty.", None)
    assert sorted(group.key.source for group in scan.grouper.groups()) == ["cut.mkv", "good.jpg"]
    assert sum(progress) == pytest.approx(3)


def test_a_crop_factor_narrows_the_videos_of_a_card_but_not_its_photos(decoders, ground, tmp_path):
    Pan(ground, (480, 270), 1, [(0, 0), (50, 0)]).write(tmp_path / "a.mp4")
    cv2.imwrite(str(tmp_path / "b.jpg"), ground[:270, :480])

    def focal_lengths(crop):
        items = Scan(decoders, FigureDetector(), video_crop=crop).run(find_footage([tmp_path]))
        return np.array([item.shots[0][1].camera.focal_px for item in items])

    assert focal_lengths(1.5) / focal_lengths(1) == pytest.approx([1.5, 1])


def test_a_real_photo_puts_its_person_on_the_ground(shared_data, tmp_path):
    (tmp_path / "broken.jpg").write_text("not a photo")
    result = harrier_scan(tmp_path, shared_data / "drone/photos/dji_x5_hillside_with_person.jpg", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["frames_analysed"]) == (0, 1)
    assert report["device"] in result.stderr
    assert "broken.jpg: The file is not a video" in result.stderr
    best = report["sightings"][0]
    assert all(best[name] is not None for name in ("lat", "lon", "error_m", "basis", "seen_from"))
    [detection] = best["detections"]
    assert (detection["source"], detection["time_s"]) == ("dji_x5_hillside_with_person.jpg", None)


def test_nothing_to_search_is_an_error(tmp_path):
    for path, cause in ((tmp_path, "no photo or video"), (tmp_path / "absent.mp4", "No such file")):
        result = harrier_scan(path)
        assert result.returncode == 1
        assert cause in result.stderr
        assert "Traceback" not in result.stderr


def test_subtitles_without_angles_give_only_seen_from(shared_data, ground, tmp_path):
    Pan(paint(ground, (200, 100), (30, 30, 190)), (480, 270), 1, [(0, 0), (50, 0)]).write(tmp_path / "a.mp4")
    shutil.copy(next((shared_data / "drone/video").glob("*.SRT")), tmp_path / "other.srt")
    report = scanned(tmp_path / "a.mp4", "--telemetry", tmp_path / "other.srt", "--colour", "Red", "--exhaustive")
    assert report["sightings"]
    for sighting in report["sightings"]:
        assert (sighting["lat"], sighting["lon"], sighting["error_m"]) == (None, None, None)
        assert sighting["seen_from"]["lon"] == pytest.approx(88, abs=1)


def test_a_pan_across_a_crowd_gives_the_stills_people_once_each(shared_data, tmp_path):
    labels = json.loads((shared_data / "wild/train.json").read_text())
    crowded = np.bincount([person["image_id"] for person in labels["annotations"]]).argmax()
    [name] = [image["file_name"] for image in labels["images"] if image["id"] == crowded]
    still = cv2.imread(str(shared_data / "wild" / name))
    cv2.imwrite(str(tmp_path / "still.png"), still)
    people = [s["detections"][0] for s in scanned(tmp_path / "still.png")["sightings"]]
    boxes = np.array([person["box"] for person in people if person["score"] >= 0.6])

    pan = Pan(still, (800, still.shape[0]), seconds=3, fps=10)
    sightings = scanned(pan.write(tmp_path / "pan.mp4"))["sightings"]
    centres = np.array([pan.in_still(best["time_s"], best["box"]) for s in sightings for best in s["detections"][:1]])
    inside = ((centres[:, None] >= boxes[:, :2]) & (centres[:, None] <= boxes[:, :2] + boxes[:, 2:])).all(axis=2)
    assert len(boxes) >= 10
    assert inside.any(axis=0).mean() >= 0.9
    assert len(sightings) <= 1.4 * len(people)
