import io
import json
import socket
import subprocess
import time
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from urllib.parse import urlsplit

import av
import cv2
import numpy as np
import psutil
import pytest
from pytest import approx

from harrier.app.drill.records import misb_packet
from harrier.app.geo.pose import Pose
from harrier.app.streams.recording import recording_of
from harrier.app.telemetry.klv import KlvDecoder
from tests.support.console import Console
from tests.support.mediamtx import pushing
from tests.support.numbered import FPS, frames_of, numbered
from tests.support.processes import accepts_connections, free_port, program, running, wait_for
from tests.support.scenes import MarkDetector, ground, pan
from tests.support.site import Site
from tests.support.streams import add_stream, analysing, as_h265, once

FLV_HEADER = b"FLV\x01\x01\0\0\0\x09\0\0\0\0"


def free_ports():
    return {name: free_port() for name in ("rtmp_port", "rtsp_port", "srt_port")}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    program("mediamtx")
    with Site(tmp_path_factory.mktemp("pushed"), **free_ports()) as site, site.working():
        yield site


def waiting(api, stream):
    """The addresses, once the stream can be sent to."""
    once(api, stream, lambda stream: stream["reason"] == "The pilot is not sending.")
    return {each["protocol"]: each["url"] for each in api.ok("GET", f"/api/streams/{stream}/push")["addresses"]}


def relays(parent=None):
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if child.name() == "mediamtx" and Path(child.cwd()).name == "relay":
                found.append(child)
    return found


def test_each_protocol_needs_the_key_and_the_key_is_shown_only_to_coordinators(site, api, incident, hover, caplog):
    stream = add_stream(api, incident)
    urls, push = waiting(api, stream), api.ok("GET", f"/api/streams/{stream}/push")
    for url in urls.values():
        with pushing(hover, url.replace(push["key"], "wrongkey"), loop=True) as stranger:
            assert stranger.wait(20) != 0
        with pushing(hover, url, loop=True):
            analysing(api, stream)
            with pytest.raises(av.error.HTTPUnauthorizedError):
                av.open(urls["rtsp"], timeout=10)
        waiting(api, stream)
    assert {connection.laddr.ip for connection in relays()[0].net_connections()} == {"127.0.0.1"}
    assert "--network" in push["problem"]
    assert site.client("reviewer").get(f"/api/streams/{stream}/push").status_code == 403
    assert push["key"] not in str([api.history(incident), api.items(incident, "log"), caplog.text])

    with pushing(hover, urls["rtmp"], loop=True) as ousted:
        analysing(api, stream)
        assert api.ok("POST", f"/api/streams/{stream}/key")["key"] != push["key"]
        assert ousted.wait(20) != 0
    with pushing(hover, waiting(api, stream)["rtmp"], loop=True):
        analysing(api, stream)
        events = len(api.history(incident))
        waiting(api, add_stream(api, incident))
        analysing(api, stream)
        assert "stalled" not in [event["data"].get("state") for event in api.history(incident)[events:]]


def test_mediamtx_comes_back_and_runs_only_while_it_is_needed(api, incident, hover):
    stream = add_stream(api, incident)
    url = waiting(api, stream)["rtmp"]
    for harm in (psutil.Process.kill, psutil.Process.suspend):
        [relay] = relays()
        harm(relay)
        wait_for(lambda: not relay.is_running() and relays(), "another MediaMTX")  # noqa: B023
        waiting(api, stream)
    with pushing(hover, url, loop=True):
        analysing(api, stream)
    api.ok("POST", f"/api/streams/{stream}/stop")
    wait_for(lambda: not relays(), "MediaMTX to end")


def test_announced_audio_that_never_comes(api, incident, hover):
    stream = add_stream(api, incident)
    with av.open(waiting(api, stream)["rtmp"], "w", "flv", {"max_interleave_delta": "1"}) as output:
        with av.open(hover) as clip:
            video, packets = output.add_stream_from_template(clip.streams.video[0]), list(clip.demux())[:-1]
        output.add_stream("aac", 44_100)
        for number, packet in enumerate(packets * 4):
            copy = av.Packet(bytes(packet))
            copy.stream, copy.is_keyframe, copy.time_base = video, packet.is_keyframe, Fraction(1, 10)
            copy.pts = copy.dts = number
            output.mux(copy)
            time.sleep(0.1)
        assert analysing(api, stream, frames=0)["frames_analysed"] > 3


def fly(pipe, size_wh, first_s, lat):
    """Five seconds of MPEG-TS with KLV, at its own pace, above a mark."""
    pose = Pose(lat=lat, lon=8.25, height_m=50, altitude_m=950, yaw=0, pitch=-90, hfov=70)
    pixels = ground(*size_wh, [(size_wh[0] // 2, size_wh[1] // 2, 0.9)], seed=size_wh[0])
    with av.open(pipe, "w", "mpegts", {"flush_packets": "1"}) as output:
        video = output.add_stream("libx264", 10, {"preset": "ultrafast", "tune": "zerolatency", "g": "10"})
        video.width, video.height = size_wh
        data = output.add_data_stream("klv")
        for number in range(first_s * 10, first_s * 10 + 50):
            frame, packet = av.VideoFrame.from_ndarray(pixels, "bgr24"), av.Packet(misb_packet(pose, size_wh, 1.7e9))
            frame.pts = packet.pts = packet.dts = number
            packet.stream, packet.time_base = data, Fraction(1, 10)
            output.mux([*video.encode(frame), packet])
            time.sleep(0.1)


def forwarding(url):
    """Sends what is written to its input untouched, which FFmpeg's muxers would not."""
    untouched = ["-f", "data", "-raw_packet_size", "1316", "-i", "-", "-map", "0", "-c", "copy", "-f", "data"]
    command = [program("ffmpeg"), "-loglevel", "fatal", "-probesize", "32", *untouched, url]
    return running(command, stdin=subprocess.PIPE, bufsize=0)


def test_an_srt_sender_whose_announced_audio_never_comes_is_told_what_to_do(api, incident, hover):
    stream = add_stream(api, incident)
    urls, noise = waiting(api, stream), np.random.default_rng(0)
    with (
        forwarding(urls["srt"]) as sender,
        suppress(av.FFmpegError, BrokenPipeError),  # MediaMTX hangs up after a megabyte
        av.open(sender.stdin, "w", "mpegts", {"flush_packets": "1", "max_interleave_delta": "1"}) as output,
    ):
        video = output.add_stream("libx264", 10, {"preset": "ultrafast", "tune": "zerolatency", "g": "10"})
        video.width, video.height = 320, 240
        output.add_stream("aac", 44_100)
        for number in range(40):
            frame = av.VideoFrame.from_ndarray(noise.integers(0, 255, (240, 320, 3), np.uint8), "bgr24")
            frame.pts = number
            output.mux(video.encode(frame))
            time.sleep(0.1)
    shown = once(api, stream, lambda stream: "SRT" in stream["reason"], 10)
    assert all(words in shown["reason"] for words in ("127.0.0.1", "audio", "RTMP"))
    with pushing(hover, urls["srt"], loop=True):
        analysing(api, stream)
    waiting(api, stream)


def assert_recorded(site, incident, sighting):
    """The recording shows it where, and when, the live pass saw it."""
    for saved in site.settings.incident_folder(incident).rglob("*.jpg"):
        saved.unlink()
    for view in sighting["detections"]:
        picture = cv2.imdecode(np.frombuffer(site.api.get(view["frame_url"]).content, np.uint8), cv2.IMREAD_COLOR)
        assert MarkDetector().detect(picture).detections.xywh[0] == approx(view["box"], abs=2)


def flv_tags(size_wh, first_s):
    """Five seconds of a pan over a mark, with B-frames, and the time at which each tag is due."""
    (width, height), encoded = size_wh, io.BytesIO()
    pixels = ground(width + 200, height, [(250, height // 2, 0.9)], seed=width)
    with av.open(encoded, "w", "flv") as output:
        video = output.add_stream("libx264", 10, {"preset": "veryfast", "g": "10", "x264-params": "b-adapt=0"})
        video.width, video.height = size_wh
        for number in range(50):
            frame = av.VideoFrame.from_ndarray(pixels[:, 4 * number : 4 * number + width].copy(), "bgr24")
            frame.pts = number + 10
            output.mux(video.encode(frame))
        output.mux(video.encode())
    rest = encoded.getvalue()[len(FLV_HEADER) :]
    while rest:
        size, due_ms = int.from_bytes(rest[1:4], "big") + 15, max(0, int.from_bytes(rest[4:7], "big") - 800)
        yield due_ms / 1000, rest[:4] + (due_ms + first_s * 1000).to_bytes(3, "big") + rest[7:size]
        rest = rest[size:]


def test_rtmp_survives_a_clock_that_jumps_back_and_a_change_of_resolution(site, api, incident):
    stream = add_stream(api, incident)
    parts = [list(flv_tags((320, 240), 1000)), list(flv_tags((480, 272), 5))]
    with forwarding(waiting(api, stream)["rtmp"]) as sender:
        sender.stdin.write(FLV_HEADER)
        for tags in parts:
            start = time.monotonic()
            for due_s, tag in tags:
                time.sleep(max(0, start + due_s - time.monotonic()))
                sender.stdin.write(tag)
        assert "stalled" not in [event["data"].get("state") for event in api.history(incident)]
    assert [piece["state"] for piece in api.finished(incident).values()] == ["done"]
    sightings = api.items(incident, "sightings")
    assert sorted(sighting["detections"][0]["frame_width"] for sighting in sightings) == [320, 480]
    for sighting in sightings:
        assert_recorded(site, incident, sighting)


@pytest.mark.parametrize("protocol", ["srt", "rtsp"])
def test_pushed_h265_is_searched_and_recorded_as_it_came(site, api, incident, tmp_path, protocol):
    clip = as_h265(pan(tmp_path / "pan.mp4", ground(520, 240, [(260, 120, 0.9)]), seconds=5))
    stream = add_stream(api, incident)
    with pushing(clip, waiting(api, stream)[protocol]) as sender:
        sender.wait(30)
    [piece] = api.finished(incident).values()
    with av.open(io.BytesIO(api.get(f"/api/footage/{piece['id']}/file").content)) as recording:
        assert (piece["state"], recording.streams.video[0].codec_context.name) == ("done", "hevc")
    [sighting] = api.items(incident, "sightings")
    assert_recorded(site, incident, sighting)


@pytest.mark.parametrize(
    ("protocol", "options"), [("rtmp", {}), ("rtmp", {"bf": "2"}), ("srt", {}), ("rtsp", {"intra-refresh": "1"})]
)
def test_every_connection_is_recorded_from_its_first_frame(site, api, incident, tmp_path, protocol, options):
    clip, stream = numbered(tmp_path / "a.mp4", ground(520, 240, []), 40, **options), add_stream(api, incident)
    for _ in range(2):
        with pushing(clip, waiting(api, stream)[protocol]) as sender:
            sender.wait(30)
    waiting(api, stream)
    connections = [frames_of(piece) for piece in recording_of(site.settings, incident, stream).pieces()]
    assert len(connections) == 2
    for times in connections:
        assert list(times)[:35] == list(range(35))
        assert times[34] - times[0] == approx(34 / FPS, abs=0.5)
    assert max(connections[0].values()) < connections[1][0]


def test_someone_passed_in_the_first_second_of_a_connection_is_found(site, api, incident, tmp_path):
    stream = add_stream(api, incident)
    with pushing(pan(tmp_path / "a.mp4", ground(900, 240, [(100, 120, 0.9)])), waiting(api, stream)["rtmp"]) as sender:
        sender.wait(30)
    assert [piece["state"] for piece in api.finished(incident).values()] == ["done"]
    [sighting] = api.items(incident, "sightings")
    assert_recorded(site, incident, sighting)


def test_video_with_no_whole_key_frame_is_recorded_readably(site, api, incident):
    picture, options = ground(520, 240, [(400, 120, 0.9)]), {"intra-refresh": "1"}
    stream = add_stream(api, incident)
    url = waiting(api, stream)["rtsp"]
    with av.open(url, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) as output:
        video = output.add_stream("libx264", 10, {"preset": "ultrafast", "tune": "zerolatency", "g": "10"} | options)
        video.width, video.height = 320, 240
        for number in range(70):
            frame = av.VideoFrame.from_ndarray(picture[:, 2 * number : 2 * number + 320].copy(), "bgr24")
            frame.pts = number
            output.mux(video.encode(frame))
            time.sleep(0.1)
    assert [piece["state"] for piece in api.finished(incident, 30).values()] == ["done"]
    [sighting] = api.items(incident, "sightings")
    assert_recorded(site, incident, sighting)


def test_klv_survives_srt_a_clock_that_jumps_back_and_a_change_of_resolution(site, api, incident):
    stream = add_stream(api, incident)
    with forwarding(waiting(api, stream)["srt"]) as sender:
        fly(sender.stdin, (320, 240), 1000, lat=46.5)
        fly(sender.stdin, (480, 272), 5, lat=46.6)
        assert "stalled" not in [event["data"].get("state") for event in api.history(incident)]
    sightings = sorted(api.items(incident, "sightings"), key=lambda sighting: sighting["number"])
    assert [sighting["detections"][0]["frame_width"] for sighting in sightings] == [320, 480]
    assert [sighting["lat"] for sighting in sightings] == approx([46.5, 46.6], abs=1e-4)
    assert api.ok("GET", f"/api/incidents/{incident}")["drill"]  # the packets say that they are simulated
    [piece] = api.finished(incident).values()
    assert piece["state"] == "done"
    assert piece["duration_s"] > 7
    with av.open(io.BytesIO(api.get(f"/api/footage/{piece['id']}/file").content)) as recording:
        klv = b"".join(map(bytes, recording.demux(data=0)))
    assert {round(pose.lat, 1) for pose in KlvDecoder().feed(klv)} == {46.5, 46.6}
    said = (site.settings.data / "relay" / "errors.log").read_text()  # its recorder complains of the jump
    assert "live/KEY" in said
    assert api.ok("GET", f"/api/streams/{stream}/push")["key"] not in said


def test_without_mediamtx_the_page_is_told_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with Site(tmp_path, **free_ports()) as site, site.working():
        stream = add_stream(site.api, site.api.new_incident())
        assert "Download it" in site.api.ok("GET", f"/api/streams/{stream}/push")["problem"]
        once(site.api, stream, lambda stream: "Download it" in (stream["reason"] or ""))


def test_a_port_in_use_is_passed_over_and_mediamtx_ends_with_a_killed_console(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as other,
        Console(tmp_path, "--no-worker", **free_ports() | {"rtmp_port": other.getsockname()[1]}) as console,
    ):
        stream = add_stream(console.api, console.api.new_incident())
        [relay] = wait_for(lambda: relays(console.process.pid), "MediaMTX")
        port = urlsplit(console.api.ok("GET", f"/api/streams/{stream}/push")["addresses"][0]["url"]).port
        assert port != other.getsockname()[1]
        wait_for(lambda: accepts_connections(port), "its port")
        console.kill()
        wait_for(lambda: not accepts_connections(port), "MediaMTX to end")
        relay.wait(10)


def test_a_mediamtx_that_something_else_starts_follows_the_settings_file(tmp_path, hover):
    with Site(tmp_path, mediamtx_host="127.0.0.1", **free_ports()) as site, site.working():
        written = tmp_path / "relay" / "mediamtx.yml"
        wait_for(written.exists, "the settings")
        # In a container it listens on every address.
        settings = json.loads(written.read_text())
        local = {f"MTX_{name.upper()}": "127.0.0.1" + settings[name] for name in settings if name.endswith("Address")}
        with running([program("mediamtx"), written], env=local, cwd=tmp_path):
            wait_for(lambda: accepts_connections(site.settings.rtsp_port), "MediaMTX")
            stream = add_stream(site.api, site.api.new_incident())
            with pushing(hover, waiting(site.api, stream)["rtmp"], loop=True):
                analysing(site.api, stream)
