from datetime import datetime, timedelta

import numpy as np
import pypdfium2
import pytest
from pytest import approx

from harrier.app.frames.service import Seen, store_frames
from harrier.app.geo.pose import Pose
from harrier.app.pipeline.decode.motion import MotionMeter
from harrier.app.pipeline.facts import AnalysedFrame, Quality
from harrier.app.streams.matching import lag_of
from harrier.app.streams.tables import Stream
from harrier.app.telemetry import Track
from tests.support.flying import place
from tests.support.processes import free_port, wait_for
from tests.support.scenes import ground
from tests.support.streams import add_stream

SECONDS = np.arange(300)
PIXELS_PER_M = 4


def flight(seed):
    """Metres east at each second: legs at different speeds, and pauses to look at something."""
    draw = np.random.default_rng(seed)
    speeds = np.repeat(draw.uniform(3, 9, 60) * (np.arange(60) % 2), draw.integers(5, 30, 60))[: len(SECONDS)]
    return np.cumsum(np.convolve(speeds, np.ones(3) / 3, "same"))


def log_of(east):
    return Track([Pose(float(second), **place(metres, 0), height_m=40) for second, metres in enumerate(east)])


def frames_of(east, lag_s):
    """With motion as the live pass measures it."""
    grey, meter, previous_s, frames = ground(10_000, 160)[..., 0], MotionMeter(), None, []
    for time_s in np.arange(0, len(east), 0.4).round(1).tolist():
        left = round(np.interp(time_s - lag_s, SECONDS, east) * PIXELS_PER_M)
        motion = meter.measure(grey[:, left : left + 240].copy(), 1)
        frames.append(AnalysedFrame(time_s, 240, 160, "marks", "visible", Quality(99, 99, 1), (), previous_s, motion))
        previous_s = time_s
    return frames


@pytest.fixture(scope="module")
def frames():
    return frames_of(flight(0), lag_s=6)


@pytest.mark.parametrize("zero_s", [-5, 0, 6, 17])
def test_the_aircraft_s_own_log_gives_the_clocks_difference(frames, zero_s):
    assert lag_of(frames, log_of(flight(0)), zero_s) == approx(6 - zero_s, abs=0.5)


def test_other_aircraft_in_the_same_minutes_do_not_match(frames):
    assert [seed for seed in range(1, 40) if lag_of(frames, log_of(flight(seed)), 0) is not None] == []


def test_too_little_to_go_by_is_no_match(frames):
    assert lag_of(frames, log_of(flight(0)), 40) is None
    assert lag_of(frames[:150], log_of(flight(0)), 0) is None
    assert lag_of([], log_of(flight(0)), 0) is None
    assert lag_of(frames, log_of(SECONDS * 0), 0) is None
    assert lag_of(frames_of(SECONDS * 5, 0), log_of(SECONDS * 5), 0) is None


def subtitles(name, start, east):
    cues = (
        f"{n + 1}\n00:{n // 60:02d}:{n % 60:02d},000 --> 00:{n // 60:02d}:{n % 60:02d},999\n"
        f"{start + timedelta(seconds=n):%Y-%m-%d %H:%M:%S.%f}\n"
        "[latitude: {lat:.6f}] [longitude: {lon:.6f}] [rel_alt: 40.000]\n".format(**place(metres, 0))
        for n, metres in enumerate(east)
    )
    return name, "\n".join(cues).encode()


def test_a_log_that_is_added_finds_its_own_stream(site, api, incident, frames):
    def flown(seen):
        stream = add_stream(api, incident, f"rtsp://127.0.0.1:{free_port()}/none", telemetry_delay_s=1)
        start = api.ok("POST", f"/api/streams/{stream}/stop")["created_at"]
        with site.database.write() as db:
            store_frames(db, db.get_one(Stream, stream), [Seen(frame, []) for frame in seen])
        return f"/api/streams/{stream}", datetime.fromisoformat(start)

    (other, _), (own, start) = flown(frames_of(flight(1), 0)), flown(frames)
    api.upload(incident, subtitles("THIRD.SRT", start, flight(2)))
    api.finished(incident)
    api.upload(incident, subtitles("OWN.SRT", start, flight(0)))
    [log] = wait_for(lambda: api.ok("GET", own)["logs"], "the log to be taken")
    assert (log["name"], log["shift_s"]) == ("OWN.SRT", approx(5, abs=0.5))
    assert api.ok("GET", f"{own}/track")["lines"]
    assert api.ok("GET", other)["logs"] == []
    assert "from OWN.SRT" in api.items(incident, "log")[0]["text"]
    report = pypdfium2.PdfDocument(api.get(f"/api/incidents/{incident}/export/pdf").content)
    assert "All positions are" in report[0].get_textpage().get_text_range()  # the track alone gives it a map
