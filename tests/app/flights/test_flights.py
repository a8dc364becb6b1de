from datetime import datetime, timedelta

import cv2
import numpy as np
import pytest

from harrier.app.terrain.service import close_terrains
from tests.support.flying import FOCAL_PX, HERE, aerial, coverage, metres, place, sightings_once, subtitles, terrain
from tests.support.processes import wait_for
from tests.support.scenes import ground, pan

CENTRE = (320, 240, 0.9)
SECONDS = 8


def correct(api, item, **change):
    return api.ok("PATCH", f"/api/footage/{item['id']}/flight", json=change)


def flight_of(api, item):
    return api.ok("GET", f"/api/footage/{item['id']}/flight")


def near(east, north, within=1):
    return lambda found: found[0]["lat"] and np.hypot(*np.subtract(metres(found[0]), (east, north))) < within


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    pictures = ground(720, 240, [(360, 60, 0.9)]), ground(720, 240, seed=1)
    return [pan(folder / f"DJI_000{n + 1}.mp4", picture, seconds=SECONDS) for n, picture in enumerate(pictures)]


def test_terrain_and_a_take_off_point_move_a_sighting_and_keep_its_verdict(api, incident):
    [before] = api.scan(incident, aerial(CENTRE, pitch=-45))
    assert metres(before) == pytest.approx([0, 40], abs=0.5)
    api.ok("POST", f"/api/sightings/{before['id']}/verdict", json={"verdict": "person"})

    [placed] = api.scan(incident, terrain(lambda east, north: 1000 + 30 * (north < -200)))
    items = api.finished(incident)
    assert (items["valley.tif"]["kind"], items["valley.tif"]["frames_analysed"]) == ("terrain", 0)
    assert "terrain model" in placed["basis"]

    correct(api, items["a.jpg"], takeoff="{lat:.6f} N {lon:.6f} E".format(**place(0, -300)))
    [after] = sightings_once(api, incident, near(0, 70))
    assert (after["id"], after["verdict"], after["detections"][0]["id"]) == (
        before["id"],
        "person",
        before["detections"][0]["id"],
    )

    [model] = api.items(incident, "terrain")
    assert api.ok("PATCH", f"/api/terrain/{model['id']}", json={"datum": "ellipsoid"})["datum"] == "ellipsoid"
    api.ok("PATCH", f"/api/terrain/{model['id']}", json={"used": False})
    sightings_once(api, incident, near(0, 40))


def test_terrain_of_another_place_takes_no_position_away(api, incident):
    api.scan(incident, terrain(lambda east, north: 1000, east=5000))
    assert "flat ground" in api.scan(incident, aerial(CENTRE))[0]["basis"]


def test_a_plain_tiff_is_a_photo_and_a_map_without_coordinates_is_explained(api, incident):
    thermal = cv2.imencode(".tif", ground(640, 480)[..., 0].astype(np.uint16) * 100)[1].tobytes()
    api.upload(incident, ("thermal.tif", thermal), terrain(lambda east, north: 5, crs=None))
    items = api.finished(incident)
    assert (items["thermal.tif"]["kind"], items["thermal.tif"]["frames_analysed"]) == ("photo", 1)
    assert "coordinate system" in items["valley.tif"]["error"]


def test_a_run_of_photos_shares_its_corrections(api, incident):
    def shot(name, clock, *marks):
        return aerial(*marks, name=name, clock=f"2025:06:01 {clock}", pitch=-45, seed=ord(name[0]))

    api.scan(incident, shot("a.jpg", "10:00:00"), shot("c.jpg", "10:02:00"), shot("z.jpg", "11:00:00"))
    correct(api, api.finished(incident)["a.jpg"], heading_offset=90)
    api.scan(incident, shot("b.jpg", "10:01:00", CENTRE))
    items = api.finished(incident)
    assert flight_of(api, items["c.jpg"])["files"] == ["a.jpg", "b.jpg", "c.jpg"]
    assert [flight_of(api, items[name])["heading_offset"] for name in ("c.jpg", "z.jpg")] == [90, None]
    sightings_once(api, incident, near(40, 0))
    correct(api, items["c.jpg"], heading_offset=None)
    sightings_once(api, incident, near(0, 40))


def test_a_landmark_sets_the_heading(api, incident):
    api.scan(incident, aerial(CENTRE, pitch=-45))
    path = f"/api/footage/{api.finished(incident)['a.jpg']['id']}/flight"
    [frame] = api.ok("GET", f"{path}/frames")["items"]
    seen = {"frame_id": frame["id"], "pixel": [320, 240]}
    assert "under the aircraft" in api.post(f"{path}/landmark", json=seen | place(5, 5)).json()["detail"]
    flight = api.ok("POST", f"{path}/landmark", json=seen | place(-20, 34.64))
    assert flight["heading_offset"] == pytest.approx(-30, abs=0.1)
    assert "landmark" in sightings_once(api, incident, near(-20, 34.6))[0]["basis"]
    assert api.ok("PATCH", path, json={"heading_offset": 3})["heading_source"] == "compass"


def landmark(api, item, corrects, pixel, where, time_s=0):
    path = f"/api/footage/{item['id']}/flight"
    frame = min(api.ok("GET", f"{path}/frames")["items"], key=lambda frame: abs((frame["time_s"] or 0) - time_s))
    seen = {"frame_id": frame["id"], "pixel": pixel, "corrects": corrects}
    return api.post(f"{path}/landmark", json=seen | (where(frame["time_s"]) if callable(where) else where))


def test_a_landmark_sets_the_height_which_holds_when_terrain_comes(api, incident):
    api.scan(incident, aerial(CENTRE, pitch=-45))
    photo = api.finished(incident)["a.jpg"]
    assert "under the aircraft" in landmark(api, photo, "height", [320, 240], place(0, 8)).text
    assert "m above the landmark" in landmark(api, photo, "height", [320, 240], place(0, 8000)).text
    assert "own position" in landmark(api, photo, "clock", [320, 240], place(0, 90)).text
    flight = landmark(api, photo, "height", [320, 240], place(0, 90)).json()
    assert (flight["level"]["takeoff_above_m"], flight["heading_offset"]) == (pytest.approx(50, abs=0.3), None)
    assert "landmark" in sightings_once(api, incident, near(0, 90))[0]["basis"]

    api.scan(incident, terrain(lambda east, north: 1000 + 0.2 * north))
    sightings_once(api, incident, lambda found: "terrain" in found[0]["basis"] and near(0, 90)(found))
    assert correct(api, photo, takeoff=place(0, 40))["level"] is None
    sightings_once(api, incident, near(0, 40))


def test_a_landmark_sets_a_videos_clock_and_a_crop_narrows_its_lens(api, incident, clips):
    angles = subtitles().replace(b"[focal_len", b"[gb_yaw: 0 gb_pitch: -90 gb_roll: 0] [focal_len")
    api.scan(incident, clips[0], ("DJI_0001.SRT", angles))
    video = api.finished(incident)["DJI_0001.mp4"]
    [before] = api.items(incident, "sightings")
    correct(api, video, crop=2)
    sightings_once(api, incident, lambda found: metres(found[0])[1] < 0.8 * metres(before)[1])

    def under(late_s):
        return landmark(api, video, "clock", [160, 120], lambda time_s: place((time_s + late_s) * 9, 0), time_s=2)

    assert "already inside" in under(0.2).text
    assert "At no time" in under(50).text
    assert under(3).json()["log_offset_s"] == pytest.approx(3, abs=0.2)
    api.finished(incident)
    assert "already inside" in under(3).text


def test_the_compass_of_a_run_of_photos_is_checked(api, incident):
    wide = ground(1600, 480, [(480, 100, 0.9)])
    step_m = 160 * 40 / FOCAL_PX

    def shot(n):
        pixels = np.ascontiguousarray(wide[:, 160 * n : 160 * n + 640])
        return aerial(name=f"{n}.jpg", east=n * step_m, clock=f"2025:06:01 10:00:0{n}", pixels=pixels, yaw=20)

    truth = step_m, 140 * 40 / FOCAL_PX
    api.scan(incident, *map(shot, range(4)))
    [sighting] = sightings_once(api, incident, lambda found: len(found) == 1 and near(*truth)(found))
    assert "heading from motion" in sighting["basis"]
    api.scan(incident, shot(4))
    wait_for(lambda: all("corrected by -20°" in (i["notice"] or "") for i in api.finished(incident).values()), "notes")

    correct(api, api.finished(incident)["0.jpg"], heading_offset=30)
    sightings_once(api, incident, lambda found: not any("motion" in each["basis"] for each in found))
    wait_for(lambda: "not the one given" in api.finished(incident)["4.jpg"]["notice"], "the note")


def test_the_cameras_clock_is_shown_as_such_and_can_be_corrected(api, incident):
    [sighting] = api.scan(incident, aerial(CENTRE))
    assert (sighting["captured_at"], sighting["detections"][0]["camera_clock"]) == (None, "2025-06-01T10:00:00")
    correct(api, api.finished(incident)["a.jpg"], clock_offset_s=-3600)
    sightings_once(api, incident, lambda found: found[0]["detections"][0]["camera_clock"] == "2025-06-01T09:00:00")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"tilt": 45}, "tilt"),
        ({"tlit": -45}, "tlit"),
        ({"takeoff": "the car park"}, ""),
        ({"takeoff": {"lat": HERE[1], "lon": HERE[0]}}, "km from the flight"),
        ({"log_offset_s": 2}, "video"),
        ({"crop": 2}, "video"),
    ],
)
def test_a_wrong_correction_is_refused(api, incident, change, words):
    api.scan(incident, aerial())
    answer = api.patch(f"/api/footage/{api.finished(incident)['a.jpg']['id']}/flight", json=change)
    assert answer.status_code == 422
    assert words in answer.text


def test_a_tilt_places_both_files_of_a_split_recording(api, incident, clips):
    api.scan(incident, ("DJI_0002.SRT", subtitles(SECONDS)), clips[0])
    [before] = api.scan(incident, clips[1], ("DJI_0001.SRT", subtitles()))
    assert before["lat"] is None
    assert [track["needs_tilt"] for track in api.items(incident, "tracks")] == [True, True]
    assert coverage(api, incident)["imaged_m2"] == 0
    items = api.finished(incident)

    assert correct(api, items["DJI_0002.mp4"], tilt=-90)["files"] == ["DJI_0001.mp4", "DJI_0002.mp4"]
    assert api.finished(incident)["DJI_0001.mp4"]["frames_analysed"] == items["DJI_0001.mp4"]["frames_analysed"]
    [after] = api.items(incident, "sightings")
    assert after["id"] == before["id"]
    assert "heading from motion" in after["basis"]
    assert metres(after) == pytest.approx([200 * 40 / (FOCAL_PX / 2), 60 * 40 / (FOCAL_PX / 2)], abs=2)
    assert not any(track["needs_tilt"] for track in api.items(incident, "tracks"))
    assert coverage(api, incident)["searched_m2"] > 4000


@pytest.mark.parametrize("log_first", [True, False])
def test_a_log_may_come_at_any_time_and_its_offset_can_be_corrected(api, incident, clips, log_first):
    start = datetime.fromisoformat("2025-06-01T09:59:40")
    rows = (
        "{ms},{time:%Y-%m-%d %H:%M:%S},{lat:.7f},{lon:.7f},{height},0,-90".format(
            ms=n * 200, time=start + timedelta(seconds=n / 5), height=min(n, 40), **place((n / 5 - 20) * 9, 0)
        )
        for n in range(200)
    )
    header = "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(meters),gimbal_heading(degrees),gimbal_pitch(degrees)"  # noqa: E501
    uploads = [[("log.csv", "\n".join([header, *rows]).encode())], [clips[0], ("DJI_0001.SRT", subtitles())]]
    for files in uploads if log_first else uploads[::-1]:
        api.scan(incident, *files)
    video = api.finished(incident)["DJI_0001.mp4"]
    flight = flight_of(api, video)
    assert flight["log_start_s"] == pytest.approx(20, abs=0.2)
    assert flight["recorded_takeoff"] == pytest.approx(place(-180, 0), abs=1e-6)
    sightings_once(api, incident, near(36, 11, within=3))
    correct(api, video, log_offset_s=2)
    api.finished(incident)
    assert flight_of(api, video)["log_start_s"] == pytest.approx(22, abs=0.2)


def test_a_lost_terrain_file_does_not_stop_the_search(site, api, incident):
    api.scan(incident, terrain(lambda east, north: 1000))
    close_terrains()
    next(site.settings.incident_folder(incident).rglob("*.tif")).unlink()
    assert "flat ground" in api.scan(incident, aerial(CENTRE))[0]["basis"]
