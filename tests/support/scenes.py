"""Made-up ground with red marks for people, and a detector that finds the marks."""

from types import SimpleNamespace

import av
import cv2
import numpy as np

from harrier.model.runtime.detections import Detections

MARK_PX = 20


def ground(width, height, marks=(), seed=0):
    """Each mark is the x and y of its centre, and the score that it gets."""
    noise = np.random.default_rng(seed).integers(30, 170, (height // 8, width // 8), np.uint8)
    pixels = cv2.cvtColor(cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC), cv2.COLOR_GRAY2BGR)
    half = MARK_PX // 2
    for x, y, score in marks:
        pixels[y - half : y + half, x - half : x + half] = 0, 0, round(150 + 100 * score)
    return pixels


def photo(*marks, name="photo.png", seed=0):
    return name, cv2.imencode(name[name.rindex(".") :], ground(640, 480, marks, seed))[1].tobytes()


def pan(path, picture, size_wh=(320, 240), seconds=4, fps=10, hold_s=0):
    """An H.264 clip that crosses the picture from left to right, with a key frame each second."""
    width, height = size_wh
    lefts = np.linspace(0, picture.shape[1] - width, seconds * fps).round().astype(int)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "ultrafast", "crf": "18", "g": str(fps)})
        stream.width, stream.height = size_wh
        for left in np.pad(lefts, hold_s * fps, "edge"):
            window = np.ascontiguousarray(picture[:height, left : left + width])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(window, "bgr24")))
        container.mux(stream.encode())
    return path


def subtitles(seconds, lat=46.5, lon=8.25):
    """A flight due east, as a DJI aircraft without camera angles writes it."""
    cues = (
        f"{n + 1}\n00:00:{n:02d},000 --> 00:00:{n + 1:02d},000\n2025-06-01 10:00:{n:02d}.000\n"
        f"[latitude: {lat:.6f}] [longitude: {lon + n * 5e-5:.6f}] [rel_alt: 40.000 abs_alt: 1500.000]\n"
        for n in range(seconds)
    )
    return "\n".join(cues).encode()


class MarkDetector:
    def detect(self, bgr, exhaustive=False, person_px=None):
        red = (bgr[..., 2].astype(int) - bgr[..., 1] > 120).astype(np.uint8)
        marks = [stats[:4] for stats in cv2.connectedComponentsWithStats(red)[2][1:] if stats[4] > MARK_PX**2 * 0.7]
        boxes = np.array([(x, y, x + w, y + h) for x, y, w, h in marks], np.float32).reshape(-1, 4)
        scores = np.array([(np.median(bgr[y : y + h, x : x + w, 2]) - 150) / 100 for x, y, w, h in marks], np.float32)
        found = Detections(boxes, scores.clip(0.2, 0.99), np.zeros(len(marks), np.int64))
        return SimpleNamespace(detections=found, model="marks", sensor="visible", inset=None, notice=None)
