import pytest
from pytest import approx

from harrier.app.telemetry import TelemetryError

AIRDATA = (
    "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet),altitude_above_seaLevel(feet),"
    " compass_heading(degrees),isVideo,gimbal_heading(degrees),gimbal_pitch(degrees),message\n"
    "0,2026-05-21 14:00:09,47.512345,-8.123456,100,1000.5, 91.5,0,92.5,-45.5,\n"
    '1000,2026-05-21 14:00:10,47.512355,-8.123466,100,1000.5, 91.5,1,92.5,-45.5,"Wind\n'
    "2000,2026-05-21 14:00:11,47.512365,-8.123476,Available with a subscription,1000.5, 91.5,1,92.5,-45.5,\n"
)


def test_airdata(read):
    track = read("a.csv", AIRDATA)
    pose = track.poses[1]
    assert (pose.time_s, pose.height_m, pose.altitude_m, pose.yaw, pose.pitch) == (1, 30.48, 304.9524, 92.5, -45.5)
    assert (pose.utc.isoformat(), pose.altitude_datum) == ("2026-05-21T14:00:10+00:00", "sea_level")
    assert (track.recordings, track.poses[2].height_m) == ([(1, 2)], None)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n"),
        lambda text: "\ufeffsep=,\nFlight 3,,\n\n" + text.upper().replace("\n", "\n,,,\n"),
        lambda text: text.replace("2026-05-21 14:00:09", "5/21/2026 2:00:09 PM").replace("2026-05-21", "21.05.2026"),
        lambda text: text.replace("2026-05-21", "21-May-26"),
        lambda text: text.replace("1000.5", '"1,000.5"').replace("\n1000,", '\n"1,000",'),
        lambda text: "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]),
    ],
)
def test_a_resaved_log_reads_the_same(read, resave):
    assert read("b.csv", resave(AIRDATA)) == read("a.csv", AIRDATA)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (AIRDATA.replace("2026-05-21", "03/04/2026"), "day first or month first"),
        (AIRDATA.replace(":09,", ",").replace(":10,", ",").replace(":11,", ","), "lost its seconds"),
    ],
)
def test_a_doubtful_clock_is_dropped_and_the_flight_kept(read, text, note):
    track = read("a.csv", text)
    assert (track.poses[1].utc, track.clock, track.poses[1].lat) == (None, None, 47.512355)
    assert note in track.notes[0]


@pytest.mark.parametrize(("raw_yaw", "yaw"), [(-850, 275), (20, 272), (-880, 272)])
def test_litchi(read, raw_yaw, yaw):
    text = "latitude,longitude,altitude(m),time(millisecond),yaw(deg),isTakingVideo,"
    text += "gimbalPitchRaw,gimbalYawRaw,home_latitude\n"
    (pose,) = read("a.csv", text + f"47.512345,8.123456,60.5,0,-90,1,-455,{raw_yaw},47.1\n").poses
    assert (pose.lat, pose.height_m, pose.altitude_m, pose.pitch, pose.yaw) == (47.512345, 60.5, None, -45.5, yaw)


def test_litchis_yaw_counts_from_the_nose_also_on_a_flight_near_north(read):
    rows = "".join(f"47.512345,8.123456,{n},{nose},-450,3\n" for n, nose in enumerate((25, 25, 25, 180)))
    track = read("a.csv", "lat,lon,time_s,yaw(deg),gimbalPitchRaw,gimbalYawRaw\n" + rows)
    assert [pose.yaw for pose in track.poses] == [25.3, 25.3, 25.3, 180.3]


@pytest.mark.parametrize(("pitch", "angles"), [(0, (None, None)), (-45, (100, -45))])
def test_gimbal_columns_full_of_zeros_do_not_point_north(read, pitch, angles):
    rows = "".join(f"47.512345,8.123456,{n},{90 + 10 * n},0,{pitch}\n" for n in range(3))
    pose = read("a.csv", "lat,lon,time_s,compass_heading,gimbal_heading,gimbal_pitch\n" + rows).poses[1]
    assert (pose.yaw, pose.pitch) == angles


def test_angles_in_radians(read):
    (pose,) = read("a.csv", "lat,lon,time_s,gimbal_yaw(rad),gimbal_pitch [radians]\n47.5,8.1,0,3.1416,-0.7854\n").poses
    assert (pose.yaw, pose.pitch) == approx((180, -45), abs=0.01)


def test_flight_record_with_a_local_12_hour_clock_across_midnight(read):
    track = read(
        "a.csv",
        "sep=,\nCUSTOM.date [local],CUSTOM.updateTime [local],HOME.latitude,HOME.longitude,OSD.latitude,OSD.longitude,"
        "OSD.height [ft],OSD.gpsNum,GIMBAL.pitch,GIMBAL.yaw,CAMERA.isVideo\n"
        "5/21/2026,11:59:59.50 PM,1,2,47.512345,8.123456,10,12,-30,-20,True\n"
        "5/22/2026,12:00:00.25 AM,1,2,47.512345,8.123456,10,0,-30,-20,True\n",
    )
    assert [(pose.time_s, pose.lat, pose.utc) for pose in track.poses] == [(0, 47.512345, None), (0.75, None, None)]
    assert (track.poses[0].height_m, track.poses[0].yaw, track.recordings) == (3.048, 340, [(0, 0.75)])
    assert track.clock.isoformat() == "2026-05-21T23:59:59.500000"


def test_coordinates_that_a_spreadsheet_rounded_widen_the_error(read):
    track = read("a.csv", "time_s,lat,lon\n0,47.512,8.123\n1,47.513,8.123\n")
    assert track.poses[0].fix_error_m == approx(72, abs=1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "name,age\nA,3\n", "no latitude and longitude"),
        ("a.csv", "lat,lon\n47.5,8.1\n", "no time column"),
        ("a.csv", "time_s;lat;lon\n0;47.512.345;8.123.456\n", "47.512.345"),
        ("a.csv", "time_s,lat,lon,height(yd)\n0,47.5,8.1,3\n", "neither metres nor feet"),
        pytest.param("a.csv", "lat,lon," * 100, "repeats", id="repeated columns"),
        pytest.param("a.csv", "lat,lon" + "\n" * 1_000_001, "1,000,000 lines", id="too long"),
        ("DJIFlightRecord_2026.txt", b"\x12\0\0\0\x99", "encrypted"),
        ("a.gpx", '<gpx><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>', "no times"),
        ("a.gpx", '<!DOCTYPE g [<!ENTITY a "b">]><gpx>&a;</gpx>', "not valid GPX"),
    ],
)
def test_refusals(read, name, content, cause):
    with pytest.raises(TelemetryError, match=cause):
        read(name, content)


def test_gpx_is_not_interpolated_between_segments(read):
    point = '<trkpt lat="47.5" lon="8.1"><ele>900</ele><time>2026-05-21T16:00:0{}+02:00</time></trkpt>'.format
    segments = f"<trkseg>{point(0)}{point(1)}</trkseg><trkseg>{point(3)}{point(4)}</trkseg>"
    track = read("a.gpx", f'<gpx xmlns="http://www.topografix.com/GPX/1/0"><trk>{segments}</trk></gpx>')
    assert [track.pose_at(time).lat for time in (0.5, 1.5, 2.5, 3.5)] == [47.5, None, None, 47.5]
    assert (track.poses[0].utc.hour, track.poses[0].altitude_m) == (14, 900)


def test_a_line_break_inside_a_message_does_not_split_its_row(read):
    track = read("a.csv", 'message,time_s,lat,lon\n"Wind\nstrong",0,47.512345,8.123456\n')
    assert [(pose.time_s, pose.lat) for pose in track.poses] == [(0, 47.512345)]
