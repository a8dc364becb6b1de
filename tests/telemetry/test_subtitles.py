import pytest
from pytest import approx

from harrier.app.telemetry import Span, TelemetryError, continues, video_track


@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        ("GPS(8.1234,47.5678,19) BAROMETER:31.5", (47.5678, 8.1234, 31.5)),
        ("GPS(47.5678,8.1234,0.0M) BAROMETER:31.5M", (47.5678, 8.1234, 31.5)),
        ("GPS(39.906217,116.391305,69.800) BAROMETER(91.2)", (39.906217, 116.391305, 91.2)),
        ("F/2.8, RTK (8.123456, 47.567891, 22), HOME (8.1, 47.5, 9m), H 31.50m, H.S 2m/s", (47.567891, 8.123456, 31.5)),
        ("Af Rect(X:0, Y:0, W:0, H:0), GPS (8.1234, 47.5678, 15), D 2.00m, H 31.50m", (47.5678, 8.1234, 31.5)),
        ("F/2.8, GPS (n/a, n/a, 0), HOME (8.1, 47.5, 9.0m), H 3.0m", (None, None, 3)),
        ("[latitude : 47.5] [longtitude : -8.1] [rel_alt: -2.5 abs_alt: 9.0]", (47.5, -8.1, -2.5)),
        ("[latitude: 0.000000] [longitude: 0.000000] [rel_alt: 1.0 abs_alt: 9.0]", (None, None, 1)),
        ("[latitude: 51.5] [longitude: 0.000000] [rel_alt: n/a]", (51.5, 0, None)),
    ],
)
def test_dialects(read, srt, cue, expected):
    (pose,) = read("a.srt", srt(cue)).poses
    assert (pose.lat, pose.lon, pose.height_m) == expected


@pytest.mark.parametrize(
    ("optics", "hfov"),
    [
        ("[focal_len : 240]", 71.6),
        ("[focal_len: 24.00]", 71.6),
        ("[focal_len: 480.00]", 4.1),
        ("[focal_len: 24.00] [dzoom_ratio: 2.00]", 39.7),
        ("[focal_len : 240] [dzoom_ratio: 10000, delta:0]", 71.6),
        ("[focal_len : 240] [dzoom_ratio: 20000, delta:0]", 39.7),
        ("[focal_len: 48.00] [dzoom_ratio: 2.00]", 39.7),
        ("[focal_len: 322.00] [dzoom_ratio: 2.00]", 6.2),
        ("[focal_len: 161.00] [dzoom_ratio: 2.00]", 6.2),
        ("[focal_len: 52.00] [dzoom: 1.30] [dzoom_ratio: 13000, delta:0]", 28.7),
        ("[focal_len: 0.00]", None),
    ],
)
def test_field_of_view(read, srt, optics, hfov):
    (pose,) = read("a.srt", srt(optics + " [latitude: 47.5] [longitude: 8.1]")).poses
    assert pose.hfov == approx(hfov, abs=0.1)


def test_a_number_cut_off_by_the_end_of_the_file_is_not_read(read, srt):
    text = srt("[latitude: 47.512345] [longitude: 18.123456]", "[latitude: 47.512345] [longitude: 18.123456]")
    assert [pose.lon for pose in read("a.srt", text[:-8]).poses] == [18.123456, None]


@pytest.mark.parametrize(
    ("gps", "expected"),
    [
        ("W: -110.-5005, N: 40.2503", (40.2503, -110.5005)),
        ("W: 110.5005, N: 40.2503", (40.2503, -110.5005)),
        ("E: 18.5005, S: 33.2503", (-33.2503, 18.5005)),
        ("E: 18.5005, S: -33.2503", (-33.2503, 18.5005)),
        ("W: 0.-5005, N: 51.2503", (51.2503, -0.5005)),
    ],
)
def test_autel(read, gps, expected):
    cue = rf"HOME(W: 1.0000, N: 2.0000) 2024.9.8 16:49:24\NGPS({gps}, 17) ReH:42.5 \NISO:100 G.PRY(-60.0°,0.0°,-10.0°)"
    track = read("a.ASS", f"[Events]\nDialogue: 0,0:00:01.50,0:00:02.50,Default,,0,0,0,,{cue}\n")
    (pose,) = track.poses
    assert (pose.lat, pose.lon) == expected
    assert (pose.time_s, pose.height_m, pose.yaw, pose.pitch, pose.fix_error_m) == (1.5, 42.5, 350, -60, 7.8)
    assert (track.clock.isoformat(), pose.utc) == ("2024-09-08T16:49:22.500000", None)


def test_autel_gives_an_altitude_where_its_third_value_has_a_unit(read, srt):
    cue = "HOME(W: 110.500100, N: 40.250100) 2026-05-01 10:00:00\nGPS(W: 110.500500, N: 40.250300, {})".format
    track = read("a.srt", srt(cue("912.50m"), cue("17")))
    assert [pose.altitude_m for pose in track.poses] == [912.5, None]
    assert track.takeoff == (40.2501, -110.5001)


@pytest.mark.parametrize("nose", ["[Drone: Yaw:-20.5, Pitch:1.0, Roll:2.0]", "[drone_yaw: -20.5 drone_pitch: 1.0]"])
def test_the_airframes_angles_are_not_the_cameras(read, srt, nose):
    (pose,) = read("a.srt", srt(f"[latitude: 47.5] [longitude: 8.1] {nose}")).poses
    assert (pose.heading, pose.yaw, pose.pitch) == (339.5, None, None)


@pytest.mark.parametrize(
    ("homes", "takeoff"),
    [
        (["0.0000,0.0000", "8.1200,47.5600", "8.1200,47.5600"], (47.56, 8.12)),
        (["8.1200,47.5600", "8.1210,47.5600"], None),
        (["9.1200,47.5600"], None),
    ],
)
def test_a_home_point_that_stays_put_nearby_is_the_take_off_point(film, write, srt, homes, takeoff):
    subtitles = write("a.srt", srt(*(f"HOME({home}) GPS(8.1234,47.5678,19) BAROMETER:31.5" for home in homes)))
    assert video_track(film("a.mp4", 3), [subtitles], offset_s=0.5).takeoff == takeoff


def test_ordinary_captions_are_refused(read, srt):
    with pytest.raises(TelemetryError, match=r"a\.srt.*no drone telemetry"):
        read("a.srt", srt("Hello.", "Goodbye."))


def test_split_recordings_are_linked_by_the_clock(read, srt):
    def part(second, lat):
        cues = (f"2026-05-01 10:00:{second + n}.000 [latitude: {lat}] [longitude: 8.1]" for n in range(9))
        return Span.of(read("a.srt", srt(*cues)))

    assert continues(part(10, 47.5), part(19, 47.5))
    assert not continues(part(19, 47.5), part(10, 47.5))
    assert not continues(part(10, 47.5), part(30, 47.5))
    assert not continues(part(10, 47.5), part(19, 47.6))
