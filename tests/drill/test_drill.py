import json
import socket
import threading

import av
import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from harrier.app.drill.answers import compare
from harrier.app.drill.files import DrillFiles, write_answers
from harrier.app.drill.flight import FPS, Flight
from harrier.app.drill.landscape import generate_scene
from harrier.app.drill.mark import MARK, is_drill
from harrier.app.drill.rtsp import DrillServer
from harrier.app.drill.scene import scene_from_picture
from harrier.app.drill.video import push
from harrier.app.geo.earth import distance_m
from harrier.app.geo.terrain import Terrain
from harrier.app.geo.view import View
from harrier.app.telemetry.read import read_track
from harrier.cli import main
from harrier.errors import HarrierError

BOXES = [[100, 90, 30, 30], [480, 350, 30, 30], [900, 640, 30, 30]]


def drill(*arguments):
    return CliRunner().invoke(main, ["drill", *map(str, arguments)])


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    """Grey ground with a red square for each person, and COCO labels beside it."""
    path = tmp_path_factory.mktemp("picture") / "champ é.png"
    pixels = np.full((700, 960, 3), 110, np.uint8)
    for x, y, w, h in BOXES:
        pixels[y : y + h, x : x + w] = (0, 0, 255)
    path.write_bytes(cv2.imencode(".png", pixels)[1])
    labels = {
        "images": [{"id": 1, "file_name": path.name, "width": 960, "height": 700}],
        "annotations": [{"id": i, "image_id": 1, "category_id": 1, "bbox": box} for i, box in enumerate(BOXES)],
        "categories": [{"id": 1, "name": "person"}],
    }
    path.with_suffix(".json").write_text(json.dumps(labels))
    return path


@pytest.fixture(scope="module")
def files(picture):
    result = drill(picture.parent / "out", "--picture", picture, "--labels", picture.with_suffix(".json"))
    assert result.exit_code == 0, result.output
    return DrillFiles.inside(picture.parent / "out")


def test_video_telemetry_and_answers_agree(files):
    answers, track = json.loads(files.answers.read_text()), read_track(files.subtitles)
    seen = set()
    with av.open(str(files.video)) as video:
        for frame, people in list(zip(video.decode(video=0), answers["frames"], strict=True))[::5]:
            red = frame.to_ndarray(format="bgr24")[..., 1] < 55
            _, _, stats, centres = cv2.connectedComponentsWithStats(red.astype(np.uint8))
            for centre in centres[1:][stats[1:, cv2.CC_STAT_AREA] > 885] + 0.5:
                [person] = [
                    p for p, (x, y, w, h) in people.items() if np.hypot(*(centre - (x + w / 2, y + h / 2))) < 1.5
                ]
                [found] = View(track.pose_at(frame.time), (frame.width, frame.height)).locate(centre)
                truth = answers["people"][int(person) - 1]
                assert distance_m((truth["lat"], truth["lon"]), (found.lat, found.lon)) < 1.5
                seen.add(person)
    assert len(seen) == len(BOXES)


def test_only_a_drills_files_carry_its_mark(files, picture):
    assert all(map(is_drill, (files.video, files.subtitles, files.answers)))
    assert not is_drill(picture)


def test_real_footage_is_never_overwritten(tmp_path, picture):
    (tmp_path / "drill.mp4").write_bytes(b"evidence")
    assert "would be overwritten" in drill(tmp_path, "--picture", picture).output
    assert (tmp_path / "drill.mp4").read_bytes() == b"evidence"


def test_bad_input_is_named(tmp_path, picture, files):
    assert "not a picture" in drill(tmp_path, "--picture", files.answers).output
    assert "rtmp://" in drill(tmp_path, "--push", "somewhere.ts").output
    assert "harrier scan --json" in drill(files.video.parent, "--check", picture.with_suffix(".json")).output


def test_a_consumer_drone_records_no_angles(tmp_path, picture):
    drill(tmp_path, "--picture", picture, "--no-angles", "--at", "33 52 S 151 12 E")
    pose = read_track(tmp_path / "drill.srt").poses[0]
    assert (pose.yaw, pose.pitch, pose.lat) == (None, None, pytest.approx(-33.867, abs=0.001))


def test_generated_ground_comes_with_its_terrain_and_shows_everyone(tmp_path):
    flight = Flight(generate_scene(seed=3, people=4))
    files = write_answers(flight, tmp_path)
    answers, terrain = json.loads(files.answers.read_text()), Terrain(files.terrain)
    assert is_drill(files.terrain) and is_drill(files.base_map)
    for person in answers["people"]:
        frames = [i for i, people in enumerate(answers["frames"]) if str(person["id"]) in people]
        assert len(frames) > 2 * FPS
        x, y, w, h = answers["frames"][frames[FPS]][str(person["id"])]
        [found] = View(flight.moments[frames[FPS]].recorded, flight.size_wh, terrain).locate((x + w / 2, y + h / 2))
        assert distance_m((person["lat"], person["lon"]), (found.lat, found.lon)) < 2


def test_a_scan_is_marked_against_the_answers():
    people = [{"id": number, "lat": 45, "lon": 9} for number in (1, 2, 3)]
    frame = {"1": [0, 0, 10, 10], "2": [50, 0, 10, 10], "3": [90, 0, 10, 10]}

    def sighting(*xs, scores=(0.9, 0.9, 0.9)):
        detections = [{"time_s": 0, "box": [x, 0, 9, 9], "score": s} for x, s in zip(xs, scores, strict=False)]
        return {"lat": 45.0001, "lon": 9, "error_m": 5, "detections": detections}

    sightings = [sighting(0, 1), sighting(2), sighting(50, 50, 90), sighting(300)]
    result = compare({"people": people, "fps": 1, "frames": [frame]}, sightings)
    assert (result.found, result.sightings_per_person, result.merged, result.false_alarms) == (2, 1.5, 1, 1)
    assert (result.median_error_m, result.inside_radius) == (pytest.approx(11.1, abs=0.1), 0)

    faint_stray = sighting(50, 50, 90, scores=(0.9, 0.9, 0.2))
    assert compare({"people": people, "fps": 1, "frames": [frame]}, [faint_stray, sighting(90)]).merged == 1


def test_a_pushed_stream_carries_video_and_telemetry(picture, tmp_path):
    flight = Flight(scene_from_picture(picture))
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(0.5)
        pilot = threading.Thread(target=push, args=(flight, f"udp://127.0.0.1:{listener.getsockname()[1]}", 1))
        pilot.start()
        received = b""
        while True:
            try:
                received += listener.recv(2000)
            except TimeoutError:
                if not pilot.is_alive():
                    break
    (tmp_path / "live.ts").write_bytes(received)
    with av.open(str(tmp_path / "live.ts")) as video:
        assert len(list(video.decode(video=0))) == FPS
    assert MARK.encode() in received
    pose, sent = read_track(tmp_path / "live.ts").poses[0], flight.moments[0].recorded
    found, expected = (View(one, flight.size_wh).locate((30, 20))[0] for one in (pose, sent))
    assert distance_m((found.lat, found.lon), (expected.lat, expected.lon)) < 0.05


@pytest.mark.parametrize("options", [{"rtsp_transport": "tcp"}, {}])
def test_a_served_stream_plays_with_its_telemetry(picture, options):
    flight, frames, telemetry = Flight(scene_from_picture(picture)), [], []
    with DrillServer(flight, 0) as server:
        with pytest.raises(HarrierError, match="--port"):
            DrillServer(flight, server.server_address[1])
        with av.open(
            server.url, options={**options, "analyzeduration": "300000", "fpsprobesize": "0"}, timeout=10
        ) as stream:
            for packet in stream.demux():
                if packet.stream.type == "video":
                    frames += packet.decode()
                else:
                    telemetry.append(bytes(packet))
                if len(frames) >= 10:
                    break
    assert (frames[0].width, frames[0].height) == flight.size_wh
    assert len(telemetry) >= 8 and all(MARK.encode() in packet for packet in telemetry)
