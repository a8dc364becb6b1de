import io
import sqlite3
import threading
import time

import av
import cv2
import numpy as np
import pytest
from sqlalchemy import event

from tests.support.processes import wait_for
from tests.support.scenes import MarkDetector, ground, pan
from tests.support.site import Site
from tests.support.streams import add_stream, analysing, next_picture, once, viewing

MARKS = [(x, 40 + 50 * (n % 4), 0.9) for n, x in enumerate(range(60, 2560, 140))]


class SlowDetector(MarkDetector):
    """Too slow for a fast pan, until it is let go."""

    def __init__(self):
        self.let_go = threading.Event()

    def detect(self, bgr, **options):
        self.let_go.wait(1.3)
        return super().detect(bgr, **options)


def test_skipped_ground_is_searched_later_and_nobody_is_counted_twice(mediamtx, tmp_path):
    clip = pan(tmp_path / "pan.mp4", ground(2600, 240, MARKS), seconds=6, fps=25, hold_s=4)
    detector = SlowDetector()
    with Site(tmp_path / "site", piece_s=2) as site, site.working(detector):
        api, incident = site.api, site.api.new_incident()
        stream = add_stream(api, incident, mediamtx.url("pan"))
        once(api, stream, lambda stream: stream["reason"])
        with mediamtx.publishing(clip, "pan") as publisher:
            publisher.wait()
        found_live = api.items(incident, "sightings")
        detector.let_go.set()
        once(api, stream, lambda stream: stream["state"] == "stalled")
        pieces = api.finished(incident).values()
        wait_for(lambda: len(api.items(incident, "sightings")) >= len(MARKS), "everyone", 20)
        pieces, sightings = api.finished(incident).values(), api.items(incident, "sightings")

        assert 0 < len(found_live) < len(sightings) == len(MARKS)
        assert {sighting["id"] for sighting in found_live} <= {sighting["id"] for sighting in sightings}
        assert {(piece["kind"], piece["state"]) for piece in pieces} == {("recording", "done")}
        assert sum(piece["duration_s"] for piece in pieces) > 10
        assert api.ok("GET", f"/api/streams/{stream}")["frames_revisited"] > 5

        for cached in (site.settings.incident_folder(incident) / "cache").glob("*.jpg"):
            cached.unlink()
        for sighting in sightings:
            best = sighting["detections"][0]
            moment = api.ok("GET", f"/api/streams/{stream}/moment", params={"time_s": best["time_s"]})
            with av.open(io.BytesIO(api.get(f"/api/footage/{moment['footage_id']}/file").content)) as video:
                assert video.streams.video[0].codec_context.name == "h264"
                frames = list(video.decode(video=0))
            frame = min(frames, key=lambda frame: abs(frame.time - frames[0].time - moment["time_s"]))
            picture = cv2.imdecode(np.frombuffer(api.get(best["frame_url"]).content, np.uint8), cv2.IMREAD_COLOR)
            for pixels in (frame.to_ndarray(format="bgr24"), picture):
                assert np.abs(MarkDetector().detect(pixels).detections.xywh - best["box"]).max(axis=1).min() <= 2
        assert api.get(moment["clip_url"]).headers["content-type"] == "video/mp4"
        assert api.get(f"/api/streams/{stream}/moment", params={"time_s": 9999}).status_code == 404


def test_stopping_files_the_last_piece(api, incident, mediamtx, hover):
    stream = add_stream(api, incident, mediamtx.url(incident))
    with mediamtx.publishing(hover, incident, loop=True):
        analysing(api, stream, frames=4)
        api.ok("POST", f"/api/streams/{stream}/stop")
        [piece] = api.finished(incident).values()
    assert (piece["state"], piece["width"]) == ("done", 320)
    assert piece["frames_analysed"] >= 3
    assert len(api.items(incident, "sightings")) == 1


def test_recording_goes_on_while_the_database_fails(mediamtx, hover, tmp_path):
    def fail(*_):
        raise sqlite3.OperationalError("database is locked")

    with Site(tmp_path) as site, site.working(), mediamtx.publishing(hover, "locked", loop=True):
        api, incident = site.api, site.api.new_incident()
        stream = add_stream(api, incident, mediamtx.url("locked"))
        analysing(api, stream)
        [piece] = tmp_path.rglob("*.ts")
        event.listen(site.database.engine, "do_execute", fail)
        time.sleep(2)
        size = piece.stat().st_size
        try:
            wait_for(lambda: piece.stat().st_size > size, "more of the recording", 5)
        finally:
            event.remove(site.database.engine, "do_execute", fail)
        analysing(api, stream)
        assert list(tmp_path.rglob("*.ts")) == [piece]


def test_a_full_disk_pauses_recording_but_not_alerts_or_marks(mediamtx, hover, tmp_path):
    with Site(tmp_path, min_free_bytes=2**60) as site, site.working(), mediamtx.publishing(hover, "full", loop=True):
        api, incident = site.api, site.api.new_incident()
        stream = add_stream(api, incident, mediamtx.url("full"))
        assert "nearly full" in analysing(api, stream)["recording_error"]
        wait_for(lambda: api.items(incident, "sightings"), "a sighting")
        with viewing(api, stream) as socket:
            for _ in range(3):  # most live pictures are never analysed, and so not kept at full size
                point = {"time_s": next_picture(socket)[0]["time_s"], "x": 50, "y": 60}
                assert api.ok("POST", f"/api/streams/{stream}/marks", json=point)["kind"] == "manual"
        assert list(tmp_path.rglob("*.ts")) == []


def test_viewers_get_boxes_and_a_slow_one_gets_the_newest(site, api, incident, mediamtx, hover):
    stream = add_stream(api, incident, mediamtx.url(incident))
    viewer = site.client("viewer")
    with (
        mediamtx.publishing(hover, incident, loop=True),
        viewing(viewer, stream) as quick,
        viewing(api, stream) as slow,
    ):
        analysing(api, stream)
        first, _ = next_picture(slow)
        headers = [next_picture(quick)[0] for _ in range(10)]
        shown, picture = next_picture(slow)
        assert shown["time_s"] >= headers[-1]["time_s"] > first["time_s"] + 1
        assert cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR).shape == (240, 320, 3)
        [found] = next(header["boxes"] for header in headers if header["boxes"])
        assert found["box"] == pytest.approx([150, 110, 20, 20], abs=8)

        point = {"time_s": shown["time_s"], "x": 50, "y": 60}
        assert viewer.post(f"/api/streams/{stream}/marks", json=point).status_code == 403
        assert api.post(f"/api/streams/{stream}/marks", json=point | {"x": 999}).status_code == 422
        [marked] = api.ok("POST", f"/api/streams/{stream}/marks", json=point)["detections"]
    x, y, w, h = marked["box"]
    assert (x + w / 2, y + h / 2, marked["time_s"]) == pytest.approx((50, 60, shown["time_s"]))
