"""Aligning a flight log to a clip."""

import json

import pytest
from click.testing import CliRunner
from pytest import approx

from harrier.app.telemetry import video_track
from harrier.cli import main


def lat_at(second):
    return 47.5 + second * 5e-5


@pytest.fixture
def log(write):
    """Two minutes northwards from 14:00:00 UTC."""

    def log(*recordings, name="log.csv", lon=8.123456, seconds=120, path=lat_at):
        rows = [
            f"{n * 100},2026-05-21 14:{n // 600:02}:{n // 10 % 60:02},{path(n / 10):.7f},{lon},60,10,-45,"
            f"{int(any(start <= n / 10 < end for start, end in recordings))}"
            for n in range(seconds * 10)
        ]
        header = "time(millisecond),datetime(utc),latitude,longitude,height(m),gimbal_heading,gimbal_pitch,isVideo"
        return write(name, "\n".join([header, *rows]))

    return log


@pytest.fixture
def subtitles(write, srt):
    def subtitles(start, path=lat_at):
        return write("a.srt", srt(*(f"[latitude: {path(start + n):.6f}] [longitude: 8.123456]" for n in range(8))))

    return subtitles


def test_by_length(film, log):
    track = video_track(film("a.mp4", 8), [log((5, 25), (40, 48))])
    assert (track.log_offset_s, track.pose_at(2).lat, track.pose_at(2).pitch) == approx((40, lat_at(42), -45))
    assert track.pose_at(20).lat is None


@pytest.mark.parametrize("created", ["2026-05-21T14:01:01Z", "2026-05-21T16:01:01Z"])
def test_the_clock_chooses_between_equal_lengths_in_any_zone(film, log, created):
    assert video_track(film("a.mp4", 8, created=created), [log((5, 13), (60, 68))]).log_offset_s == 60


def test_by_the_clock_inside_a_longer_recording_or_without_a_flag(film, log):
    video = film("a.mp4", 8, created="2026-05-21T14:00:30Z")
    assert video_track(video, [log((5, 100))]).log_offset_s == approx(30)
    assert video_track(video, [log()]).log_offset_s == approx(30)


def test_by_the_flight_path(film, log, subtitles):
    track = video_track(film("a.mp4", 8), [log(), subtitles(33.4), log(name="other.csv", lon=9.123456)])
    assert (track.log_offset_s, track.pose_at(3).pitch) == approx((33.4, -45), abs=0.11)


def test_a_hover_is_placed_only_by_the_recording_flag(film, log, subtitles):
    video, hover = film("a.mp4", 8), {"path": lambda second: 47.512345}
    assert video_track(video, [subtitles(0, **hover), log(**hover)]).pose_at(1).pitch is None
    assert video_track(video, [subtitles(0, **hover), log((50, 58), **hover)]).log_offset_s == 50


def test_a_log_as_long_as_the_video_starts_with_it(film, log):
    assert video_track(film("a.mp4", 8), [log(seconds=8)]).pose_at(4).lat == approx(lat_at(4))


def test_an_ambiguous_log_places_nothing_until_the_operator_gives_the_offset(film, log):
    video, ambiguous = film("a.mp4", 8), log((5, 13), (60, 68))
    track = video_track(video, [ambiguous])
    assert not track.poses
    assert "5.0 s (for 7.9 s), 60.0 s" in track.notes[0]
    assert video_track(video, [ambiguous], offset_s=60).pose_at(0).lat == approx(lat_at(60))


def test_another_flight_is_not_used(film, log, subtitles):
    assert not video_track(film("a.mp4", 8, created="2026-05-25T14:00:40Z"), [log((40, 48))]).poses
    assert not video_track(film("b.mp4", 8), [log((40, 48)), log((10, 18), name="b2.csv", lon=9.123456)]).poses
    track = video_track(film("c.mp4", 8), [subtitles(40), log((40, 48), lon=9.123456)])
    assert (track.pose_at(0).pitch, track.pose_at(0).lon) == (None, 8.123456)


@pytest.mark.parametrize(("lon", "pitch"), [(8.123456, -45), (8.12356, None)])
def test_a_log_of_another_hour_must_fit_the_path_exactly(film, log, subtitles, lon, pitch):
    video = film("a.mp4", 8, created="2026-05-21T14:37:00Z")
    assert video_track(video, [subtitles(40), log(lon=lon)]).pose_at(1).pitch == pitch


@pytest.mark.parametrize(("minutes", "used"), [(20, True), (200, False)])
def test_hours_of_bare_positions_are_not_matched_by_the_clock_alone(film, write, minutes, used):
    rows = "".join(f"{1779372000 + s},{lat_at(s / 10):.6f},8.123456\n" for s in range(0, minutes * 60, 5))
    video = film("a.mp4", 8, created="2026-05-21T14:10:00Z")
    assert bool(video_track(video, [write("team.csv", "timestamp,lat,lon\n" + rows)]).poses) == used


def test_the_offset_moves_the_log_or_else_the_subtitles(film, log, subtitles):
    video = film("a.mp4", 8)
    assert video_track(video, [log((40, 48))], offset_s=-1.5).pose_at(0).lat == approx(lat_at(38.5))
    assert video_track(video, [subtitles(0)], offset_s=2).pose_at(1).lat == approx(lat_at(3))


def test_unreadable_telemetry_is_a_note(film, write, subtitles):
    track = video_track(film("a.mp4", 8), [write("bad.csv", "x"), subtitles(0)])
    assert "bad.csv" in track.notes[0]
    assert track.pose_at(0).lat == 47.5


def test_command(film, log):
    video = str(film("a.mp4", 8))
    arguments = ["telemetry", video, "--telemetry", str(log((40, 48))), "--offset", "1"]
    document = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)
    assert (document["log_offset_s"], document["poses"][0]["utc"]) == (41, "2026-05-21T14:00:41Z")
    assert "47.5020500" in CliRunner().invoke(main, arguments).stdout
    alone = CliRunner().invoke(main, ["telemetry", video, "--json"])
    assert (alone.exit_code, alone.stdout) == (1, "")
    assert "a.mp4 has no telemetry" in alone.stderr


def test_upright_video_is_narrower(film, write, srt):
    subtitles = write("a.srt", srt("[focal_len: 24.00] [latitude: 47.5] [longitude: 8.1]"))
    assert video_track(film("a.mp4", 1, "-s", "36x64"), [subtitles]).poses[0].hfov == approx(44.2, abs=0.1)
