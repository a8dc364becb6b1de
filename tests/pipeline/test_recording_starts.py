"""No ground is lost where a connection, or a piece of its recording, begins."""

import av
from pytest import approx

from harrier.app.pipeline.decode.recorder import Recording
from harrier.app.pipeline.decode.revisit import frames_between
from harrier.app.pipeline.decode.video import VideoFile
from tests.pipeline.test_live import feeding
from tests.support.mediamtx import pushing
from tests.support.processes import wait_for

FPS, STEP_PX = 10, 4


def numbered(path, ground, frames, **options):
    """A bar at the top of each frame gives its number."""
    with av.open(path, "w") as container:
        video = container.add_stream(
            "libx264", FPS, {"preset": "ultrafast", "tune": "zerolatency", "g": "10"} | options
        )
        video.width, video.height = 320, 240
        for number in range(frames):
            pixels = ground[:240, STEP_PX * number :][:, :320].copy()
            pixels[:16] = 0
            pixels[:16, : STEP_PX * number] = 255
            container.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(video.encode())
    return path


def number_of(pixels):
    return round((pixels[8, :, 1] > 127).sum() / STEP_PX)


def recorded(mediamtx, clip, recording):
    url, pieces = mediamtx.url(recording.folder.name), []
    with feeding(url, recording=recording, on_piece=pieces.append) as feed:
        wait_for(lambda: feed.status.reason, "a first try")
        with pushing(clip, url) as sender:
            sender.wait(30)
        wait_for(lambda: pieces and pieces == recording.pieces(), "the last piece")
    return pieces


def frames_of(piece):
    with VideoFile(piece.path) as video:
        frames = video.frames(0, every_frame=True)
        return {number_of(frame.to_ndarray(format="bgr24")): piece.start_s + time_s for time_s, frame in frames}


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
