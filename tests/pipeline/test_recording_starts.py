"""No ground is lost where a connection, or a piece of its recording, begins."""

from pytest import approx

from harrier.app.pipeline.decode.recorder import Recording
from harrier.app.pipeline.decode.revisit import frames_between
from tests.pipeline.test_live import feeding
from tests.support.mediamtx import pushing
from tests.support.numbered import FPS, frames_of, number_of, numbered
from tests.support.processes import wait_for


def recorded(mediamtx, clip, recording):
    url, pieces = mediamtx.url(recording.folder.name), []
    with feeding(url, recording=recording, on_piece=pieces.append) as feed:
        wait_for(lambda: feed.status.reason, "a first try")
        with pushing(clip, url) as sender:
            sender.wait(30)
        wait_for(lambda: pieces and pieces == recording.pieces(), "the last piece")
    return pieces


def test_what_arrives_while_the_stream_is_probed_keeps_its_time(mediamtx, ground, tmp_path):
    clip = numbered(tmp_path / "a.mp4", ground, 40, g="2")
    [piece] = recorded(mediamtx, clip, Recording(tmp_path / "probed"))
    times = frames_of(piece)
    first = min(times)
    assert first <= 10
    assert list(times) == list(range(first, first + len(times)))
    assert times[first + 5] - times[first] == approx(5 / FPS, abs=0.15)


def test_intra_refresh_video_can_be_read_across_the_joins(mediamtx, ground, decoders, tmp_path):
    clip = numbered(tmp_path / "a.mp4", ground, 75, **{"intra-refresh": "1"})
    recording = Recording(tmp_path / "refreshed", piece_s=1.5)
    pieces = recorded(mediamtx, clip, recording)
    times = {number: time_s for piece in pieces for number, time_s in frames_of(piece).items()}
    assert len(pieces) >= 3
    assert sorted(times) == list(range(min(times), max(times) + 1))
    for number, time_s in times.items():
        piece = recording.piece_at(time_s)
        assert number_of(decoders.picture(piece.path, time_s - piece.start_s - 0.002)) == number
        moment, pixels = next(frames_between(recording.pieces(), time_s, time_s + 0.01))
        assert (number_of(pixels), moment.time_s) == (number, approx(time_s, abs=0.002))
