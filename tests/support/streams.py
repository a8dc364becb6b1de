"""The steps that tests of streams take."""

import json
import subprocess
import threading
from contextlib import contextmanager, suppress

from websockets.sync.client import connect

from tests.support.processes import program, wait_for


def add_stream(api, incident, url=None, **fields):
    body = {"name": "Hawk", **({"url": url} if url else {"push": True}), **fields}
    return api.ok("POST", f"/api/incidents/{incident}/streams", json=body)["id"]


def once(api, stream, condition, timeout_s=60):
    """The stream, as soon as the condition holds for it."""
    return wait_for(lambda: condition(now := api.ok("GET", f"/api/streams/{stream}")) and now, "the stream", timeout_s)


def analysing(api, stream, frames=2):
    """Waits until more frames have been analysed."""
    before = api.ok("GET", f"/api/streams/{stream}")["frames_analysed"]
    return once(api, stream, lambda now: now["state"] == "live" and now["frames_analysed"] >= before + frames)


def as_h265(clip):
    encode = ["-c:v", "libx265", "-preset", "ultrafast", "-crf", "18", "-x265-params", "keyint=10:log-level=none"]
    subprocess.run([program("ffmpeg"), "-loglevel", "error", "-y", "-i", clip, *encode, f"{clip}.265.mp4"], check=True)
    return f"{clip}.265.mp4"


def viewing(api, stream):
    url = api.base_url.copy_with(scheme="ws").join(f"/api/streams/{stream}/live")
    return connect(str(url), additional_headers={"Authorization": api.headers["Authorization"]}, proxy=None)


def next_picture(socket):
    socket.send("next")
    header, _, picture = socket.recv(30).partition(b"\n")
    return json.loads(header), picture


@contextmanager
def repeating(action):
    stopped = threading.Event()

    def repeat():
        while not stopped.wait(0.1):
            with suppress(OSError):
                action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
