import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import psutil
import pytest

from harrier.app.pipeline.decode.address import check_stream_url, public_url
from harrier.app.pipeline.decode.feed import Feed
from harrier.app.pipeline.decode.media import MediaError
from harrier.app.pipeline.decode.recorder import Recording
from harrier.app.pipeline.grouping.grouper import Grouper
from harrier.app.pipeline.scheduler import Scheduler
from tests.pipeline.painted import FigureDetector, paint
from tests.pipeline.pan import Pan
from tests.support.processes import free_port, wait_for

PEOPLE = [(300, 100), (330, 100), (500, 200), (620, 60)]


@contextmanager
def feeding(url, **options):
    feed = Feed(url, **options)
    try:
        yield feed
    finally:
        feed.stop()
    assert feed.status.state == "stopped"


@pytest.fixture(scope="module")
def pan(ground):
    return Pan(paint(ground, PEOPLE), (480, 270), 4, [(0, 0), (400, 0)])


@pytest.fixture(scope="module")
def clip(pan, tmp_path_factory):
    return pan.write(tmp_path_factory.mktemp("clip") / "a.mp4")


@pytest.mark.parametrize(
    "url",
    [
        "file:///a.mp4",
        "a.mp4",
        "concat:a|b",
        "http://host/a.m3u8",
        "rtsp://",
        "rtsp://u:se/cret@host/a",
        "rtsp://h/a\nb",
    ],
)
def test_only_stream_addresses_pass(url):
    with pytest.raises(MediaError) as caught:
        check_stream_url(url)
    assert "cret" not in str(caught.value)


def test_the_public_address_has_no_secret():
    assert public_url("rtsps://pilot:p@ss@host:322/live?key=1") == "rtsps://host:322/…"
    assert public_url("rtsp://host/user=admin&password=a/b&channel=1.sdp") == "rtsp://host/…"
    assert public_url("rtsp://host/live/STREAMKEY") == "rtsp://host/…"
    assert public_url("rtsp://[::1]:554/?key=1") == "rtsp://[::1]:554"


def test_failures_name_their_cause_and_no_password(mediamtx, capfd):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        causes = {
            f"rtsp://pilot:hunter2@127.0.0.1:{free_port()}/a": "refused",
            f"rtsp://pilot:hunter2@127.0.0.1:{silent.getsockname()[1]}/a": "does not answer",
            mediamtx.url("a", password="hunter2"): "user name or password",
            mediamtx.url("absent"): "no stream at that path",
        }
        for url, cause in causes.items():
            with feeding(url) as feed:
                wait_for(lambda: feed.status.reason, "a reason")
                assert feed.status.state == "connecting"
                assert cause in feed.status.reason
                assert "hunter2" not in repr(feed.status)
    assert "hunter2" not in "".join(capfd.readouterr())


def test_feeds_and_files_share_a_detector_and_a_looped_pan_gives_each_person_once(mediamtx, clip, pan, decoders):
    seen = [], []
    with (
        mediamtx.publishing(clip, "shared", loop=True),
        feeding(mediamtx.url("shared")) as one,
        feeding(mediamtx.url("shared")) as other,
        Scheduler(FigureDetector()) as scheduler,
        ThreadPoolExecutor(2) as files,
    ):
        scheduler.watch(one, seen[0].append)
        scheduler.watch(other, seen[1].append)
        wait_for(lambda: all(seen), "both feeds")
        assert [len(look.detections) for look in files.map(scheduler.detect, [pan.frame_at(0)] * 4)] == [2] * 4
        wait_for(lambda: all(s[-1].frame.time_s - s[0].frame.time_s > 5 for s in seen), "a whole loop")
        assert one.status.frames_decoded > one.status.frames_taken > 0
        assert one.status.delay_s is not None
    for analysed in seen:
        assert all(b.frame.previous_s == a.frame.time_s < b.frame.time_s for a, b in pairwise(analysed))
        grouper = Grouper()
        for frame, _ in analysed:
            grouper.add("stream", frame)
        assert len(grouper.groups()) == len(PEOPLE)


def test_it_comes_back_after_a_freeze_and_a_restart_and_records_it_all(mediamtx, clip, decoders, tmp_path):
    recording, pieces = Recording(tmp_path, piece_s=1.5), []
    with feeding(mediamtx.url("flaky"), recording=recording, on_piece=pieces.append) as feed:

        def until(state):
            wait_for(lambda: feed.status.state == state, state)

        with mediamtx.publishing(clip, "flaky", loop=True) as publisher:
            until("live")
            time.sleep(1.5)
            early = feed.take()
            psutil.Process(publisher.pid).suspend()
            until("stalled")
            assert feed.status.reason
        with mediamtx.publishing(clip, "flaky", loop=True):
            until("live")
            late = feed.take()
        assert feed.status.recording_error is None
    assert late.moment.previous_s == early.moment.time_s
    assert late.moment.motion is None
    assert pieces == recording.pieces()[: len(pieces)] != []
    piece = [piece for piece in pieces if piece.start_s <= early.moment.time_s][-1]
    assert np.array_equal(decoders.picture(piece.path, early.moment.time_s - piece.start_s - 0.002), early.pixels)


def test_a_recording_that_fails_does_not_stop_the_stream(mediamtx, clip, tmp_path):
    (tmp_path / "file").touch()
    with (
        mediamtx.publishing(clip, "full", loop=True),
        feeding(mediamtx.url("full"), recording=Recording(tmp_path / "file" / "folder")) as feed,
    ):
        wait_for(lambda: feed.status.recording_error and feed.status.frames_decoded > 20, "the error")
        assert feed.status.state == "live"


def test_a_hung_decoder_is_replaced_and_holds_up_no_other(mediamtx, clip, tmp_path):
    pieces, earlier = [], set(psutil.Process().children())
    with (
        mediamtx.publishing(clip, "hung", loop=True),
        feeding(mediamtx.url("hung"), recording=Recording(tmp_path), on_piece=pieces.append) as hung,
    ):
        wait_for(lambda: hung.status.frames_decoded > 10, "video")
        [decoder] = (each for each in set(psutil.Process().children()) - earlier if "spawn_main" in str(each.cmdline()))
        decoder.suspend()
        with feeding(mediamtx.url("hung")) as other:
            wait_for(lambda: (hung.status.state, other.status.state) == ("stalled", "live"), "one stall")
        wait_for(lambda: hung.status.state == "live", "a new decoder")
    assert not decoder.is_running()
    assert pieces[0] == Recording(tmp_path).pieces()[0]
