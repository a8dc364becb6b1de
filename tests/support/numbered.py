"""Clips whose frames say which they are."""

import av

from harrier.app.pipeline.decode.video import VideoFile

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


def frames_of(piece):
    with VideoFile(piece.path) as video:
        frames = video.frames(0, every_frame=True)
        return {number_of(frame.to_ndarray(format="bgr24")): piece.start_s + time_s for time_s, frame in frames}
