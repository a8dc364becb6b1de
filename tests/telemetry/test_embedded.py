"""Telemetry inside the video: KLV, djmd and subtitle tracks."""

import math
import re
import struct

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from harrier.app.telemetry import TelemetryError, read_track, video_track
from harrier.app.telemetry.djmd import DjmdReader
from harrier.app.telemetry.klv import KEY, KlvDecoder

START_US = 1_780_000_000 * 10**6


def klv(second, lat=47.5, angles=True):
    def signed(value, limit):
        return round(value / limit * (2**31 - 1)).to_bytes(4, signed=True)

    items = {2: (START_US + round(second * 1e6)).to_bytes(8), 13: signed(lat, 90), 14: signed(8.1, 180)}
    if angles:
        items |= {5: (16384).to_bytes(2), 6: bytes(2), 7: bytes(2), 18: (2**29).to_bytes(4), 19: signed(-60, 180)}
    body = b"".join(bytes([tag, len(value)]) + value for tag, value in items.items()) + b"\1\2"
    packet = KEY + bytes([len(body) + 2]) + body
    return packet + (sum(byte << 8 * ((at + 1) % 2) for at, byte in enumerate(packet)) % 65536).to_bytes(2)


def varint(value):
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def protobuf(fields):
    data = b""
    for number, value in fields.items():
        value = protobuf(value) if isinstance(value, dict) else value
        if isinstance(value, int):
            data += varint(number << 3) + varint(value)
        elif isinstance(value, float):
            data += varint(number << 3 | 1) + struct.pack("<d", value)
        elif isinstance(value, tuple):
            data += varint(number << 3 | 5) + struct.pack("<f", *value)
        else:
            data += varint(number << 3 | 2) + varint(len(value)) + value
    return data


def djmd(schema=None, units=math.radians):
    gps = {1: {2: units(47.5), 3: units(-8.1)}, 2: 960_500, 6: {1: b"2026-05-21 14:00:09"}}
    frame = {3: {3: {3: {3: 880}, 4: gps, 5: {1: (60_500,)}}, 4: {3: {1: -600, 3: -900}}}}
    return protobuf(({1: {1: {1: f"dvtm_{schema}.proto".encode()}}} if schema else {}) | frame)


def beside_each_frame(source, target, samples, add_stream):
    with av.open(source) as original, av.open(target, "w") as copy:
        video, data = copy.add_stream_from_template(original.streams.video[0]), add_stream(original, copy)
        for picture, sample in zip(original.demux(video=0), samples, strict=False):
            packet = av.Packet(sample)
            packet.stream, packet.time_base, packet.duration = data, picture.time_base, picture.duration
            packet.pts = packet.dts = picture.pts
            picture.stream = video
            copy.mux([picture, packet])
    return target


@pytest.fixture
def with_djmd(film, write, srt, tmp_path):
    """FFmpeg cannot write a djmd track, so this writes a subtitle track and renames it."""

    def with_djmd(samples):
        source = film("plain.mp4", 3, "-i", write("cue.srt", srt("x")), "-c:s", "mov_text")
        video = beside_each_frame(
            source, tmp_path / "a.mp4", samples, lambda old, new: new.add_stream_from_template(old.streams.subtitles[0])
        )
        return write("a.mp4", video.read_bytes().replace(b"tx3g", b"djmd").replace(b"sbtl", b"meta"))

    return with_djmd


@given(st.integers(1, 100), st.binary(max_size=40))
def test_klv_in_pieces_with_noise_and_a_cut_packet(size, noise):
    data = klv(0) + noise + klv(1)[:30] + klv(2)
    decoder = KlvDecoder()
    poses = [pose for at in range(0, len(data), size) for pose in decoder.feed(data[at : at + size])]
    assert [pose.utc.timestamp() * 1e6 - START_US for pose in poses] == [0, 2e6]


def test_klv_leaves_out_a_damaged_packet(read):
    damaged = bytearray(klv(1))
    damaged[30] ^= 1
    track = read("a.klv", klv(0) + damaged + klv(2))
    assert [pose.time_s for pose in track.poses] == [0, 2]
    assert "checksum" in track.notes[0]


def test_klv_keeps_unchanged_values_for_thirty_seconds():
    poses = KlvDecoder().feed(klv(0) + klv(5, angles=False) + klv(40, angles=False))
    assert [pose.yaw for pose in poses] == approx([135, 135, None], abs=0.01)


@pytest.mark.parametrize("timed", [True, False])
def test_klv_in_a_transport_stream(film, tmp_path, timed):
    packets = [klv(n / 10, 47.5 + n * 1e-5) for n in range(30)]
    video = beside_each_frame(
        film("plain.ts", 3), tmp_path / "a.ts", packets, lambda _, new: new.add_data_stream("klv")
    )
    if not timed:
        # Clears the flag that says a private stream's packet has a presentation time.
        video.write_bytes(re.sub(rb"(?s)(\x00\x00\x01\xbd...).", lambda found: found[1] + b"\0", video.read_bytes()))
    track = read_track(video)
    pose = track.pose_at(2)
    assert (pose.lat, pose.pitch) == approx((47.5002, -60), abs=1.1e-5)


def test_djmd_gives_the_subtitles_their_angles(with_djmd, write, srt):
    video = with_djmd([djmd("Air3s"), *[djmd()] * 29])
    subtitles = write("a.srt", srt(*["[focal_len: 24.00] [latitude: 47.5] [longitude: -8.1]"] * 3))
    pose = video_track(video, [subtitles]).pose_at(1)
    assert (pose.lat, pose.height_m, pose.altitude_m, pose.yaw, pose.pitch, pose.roll) == (
        47.5,
        60.5,
        960.5,
        270,
        -60,
        0,
    )
    assert (pose.hfov, pose.utc.isoformat()) == (approx(71.6, abs=0.1), "2026-05-21T14:00:10+00:00")


@pytest.mark.parametrize(("schema", "pitch"), [("Mini5Pro", None), ("Mavic4", -60)])
def test_djmd_in_degrees(schema, pitch):
    reader = DjmdReader(schema)
    reader.add(djmd(units=float), 0)
    (pose,) = reader.track().poses
    assert (pose.lat, pose.lon, pose.pitch) == (47.5, -8.1, pitch)


def test_the_mini_5_pros_gimbal_is_a_quaternion():
    reader = DjmdReader("Mini5Pro")
    reader.add(protobuf({3: {4: {4: {1: (0.612372,), 2: (0.353553,), 3: (-0.353553,), 4: (0.612372,)}}}}), 0)
    (pose,) = reader.track().poses
    assert (pose.yaw, pose.pitch, pose.roll) == approx((90, -60, 0), abs=0.01)


def test_an_unknown_djmd_layout_is_not_guessed(with_djmd):
    with pytest.raises(TelemetryError, match=r"not known \(Future9\)"):
        read_track(with_djmd([djmd("Future9")] * 10))


@given(st.integers(0, 90), st.binary(max_size=12))
def test_a_damaged_djmd_sample_raises_nothing(at, noise):
    reader = DjmdReader("pm320")
    reader.add(djmd()[:at] + noise + djmd()[at + len(noise) :], 0)
    assert all(pose.lat is None or abs(pose.lat) <= 90 for pose in reader.track().poses)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "mov_text"), ("a.mkv", "srt"), ("a.mkv", "ass")])
def test_a_subtitle_track(film, write, srt, name, codec):
    cues = (f"FrameCnt: {n} 2026-05-21 14:00:0{n}.000\n[latitude: 47.5000{n}] [longitude: 8.1]" for n in range(3))
    track = read_track(film(name, 3, "-i", write("cues.srt", srt(*cues)), "-c:s", codec))
    assert [(pose.time_s, pose.lat) for pose in track.poses] == [(0, 47.5), (1, 47.50001), (2, 47.50002)]
    assert track.clock.isoformat() == "2026-05-21T14:00:00"


def test_a_playlist_is_not_followed(film, write, srt):
    film("inner.mkv", 1, "-i", write("cues.srt", srt("[latitude: 47.5] [longitude: 8.1]")))
    with pytest.raises(TelemetryError, match="not a video"):
        read_track(write("a.mp4", "ffconcat version 1.0\nfile inner.mkv\n"))
