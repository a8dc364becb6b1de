"""A live stream: decoded in its own process, reconnected for ever, and always offering only its newest frame."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import reduce
from pathlib import Path
from typing import Literal

from harrier.app.pipeline.decode import live
from harrier.app.pipeline.decode.address import check_stream_url
from harrier.app.pipeline.decode.child import Child
from harrier.app.pipeline.decode.media import MediaError, Moment, Pixels
from harrier.app.pipeline.decode.motion import STILL, Motion, chain
from harrier.app.pipeline.decode.recorder import Piece, Recording, RecordingState

FeedState = Literal["connecting", "live", "stalled", "stopped"]

# Whatever a source sends before the next try is lost, so the wait grows only slowly with the length of the outage.
RETRY_SHARE, SOONEST_RETRY_S, LATEST_RETRY_S = 1 / 60, 0.1, 1.5
SILENCE_S = 15.0  # longer than FFmpeg's own time-outs: only a hung decoder gets here
STEPS_KEPT = 40  # about five seconds of motion


@dataclass(frozen=True, slots=True)
class FeedStatus:
    state: FeedState = "connecting"
    reason: str | None = None  # why it is not live; never holds the address or its password
    frames_decoded: int = 0
    frames_taken: int = 0  # the rest were skipped
    delay_s: float | None = None  # from the arrival of the last analysed frame to the end of its analysis
    recording_error: str | None = None


@dataclass(frozen=True, slots=True)
class LiveFrame:
    moment: Moment  # time_s counts from the feed's epoch, and always rises
    pixels: Pixels
    utc: datetime  # when it arrived


class Feed:
    def __init__(
        self,
        url: str,
        *,
        transport: live.Transport = "auto",
        epoch: datetime | None = None,
        recording: Recording | None = None,
        recent: Path | None = None,
        latest_retry_s: float = LATEST_RETRY_S,
        on_piece: Callable[[Piece], None] = lambda piece: None,
        on_data: Callable[[float, bytes], None] = lambda time_s, packet: None,
    ) -> None:
        """Starts connecting. Raises MediaError at once if the URL is not a stream's.

        Pass the same `epoch` (default: now) after a restart, and the stream's time_s go on where they left off.
        `recent` is where a relay keeps the source's last seconds, from which the recording gets those it came late for.
        `on_piece` gets each finished piece of the recording, and `on_data` each packet of a data track (KLV).
        Both run on the feed's own thread and must not raise.
        """
        check_stream_url(url)
        self.epoch = epoch or datetime.now(UTC)
        self._source = live.Source(url, transport, recording, recent)
        self._on_piece, self._on_data = on_piece, on_data
        self._latest_retry_s = latest_retry_s
        self._status = FeedStatus()
        self._newest: LiveFrame | None = None
        self._waiting: Moment | None = None  # the newest frame's, measured from the frame last taken
        self._taken_s: float | None = None
        self._arrived = time.monotonic()
        self._steps: deque[live.Sample] = deque(maxlen=STEPS_KEPT)
        self._zero = time.monotonic() - (datetime.now(UTC) - self.epoch).total_seconds()
        self._started_s = self.now_s()
        self._unfinished = False  # whether a piece is being written
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._child = Child()
        self._thread = threading.Thread(target=self._stay_connected, name="harrier-feed", daemon=True)
        self._thread.start()

    @property
    def status(self) -> FeedStatus:
        if self._status.state == "live" and time.monotonic() - self._arrived > live.STALL_S:
            return replace(self._status, state="stalled", reason=live.STALLED)
        return self._status

    @property
    def newest(self) -> LiveFrame | None:
        """The latest frame, for viewers; about eight arrive each second. Do not draw on its pixels."""
        return self._newest

    def now_s(self) -> float:
        """The time_s of a frame that arrives now."""
        return time.monotonic() - self._zero

    def motion_between(self, earlier_s: float, later_s: float) -> Motion:
        """How the ground moved between two recent frames."""
        with self._lock:
            steps = list(self._steps)
        if not steps or steps[0].time_s > earlier_s:
            return None
        start: Motion = STILL
        return reduce(chain, (step.motion for step in steps if earlier_s < step.time_s <= later_s), start)

    def take(self) -> LiveFrame | None:
        """The latest frame, with its motion since the one taken before; None until there is a new one."""
        with self._lock:
            if self._waiting is None or self._newest is None:
                return None
            frame = replace(self._newest, moment=self._waiting)
            self._waiting, self._taken_s = None, frame.moment.time_s
            self._status = replace(self._status, frames_taken=self._status.frames_taken + 1)
            return frame

    def note_analysed(self, frame: LiveFrame) -> None:
        self._update(delay_s=max(0.0, self.now_s() - (frame.moment.time_s or 0)))

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            self._child.kill()
        self._thread.join()

    def _stay_connected(self) -> None:
        try:
            while not self._stopped.is_set():
                try:
                    self._listen()
                except MediaError as error:
                    self._update(state="stalled" if self._newest else "connecting", reason=str(error))
                self._hand_over_unfinished()
                self._stopped.wait(self._retry_s())
                with self._lock:
                    if not self._child.reusable and not self._stopped.is_set():
                        self._child.close()
                        self._child = Child()
        finally:
            self._child.close()
            self._update(state="stopped", reason=None)

    def _retry_s(self) -> float:
        if self._status.reason == live.REFUSED:  # cameras lock out those who keep guessing
            return self._latest_retry_s
        return min(max(SOONEST_RETRY_S, (time.monotonic() - self._arrived) * RETRY_SHARE), self._latest_retry_s)

    def _listen(self) -> None:
        # A clock that is set back must not take time_s with it.
        now_s = max((datetime.now(UTC) - self.epoch).total_seconds(), self._newest_s() + 0.01)
        self._zero = time.monotonic() - now_s
        since_s = max(self._started_s, self._newest_s())
        items = self._child.run(live.watch, self._source, self._zero, since_s, silence_s=SILENCE_S)
        with closing(items):
            for item in items:
                match item:
                    case (live.Sample() as sample, pixels) if pixels is not None:
                        self._receive(sample, pixels)
                    case (live.Data(time_s, packet), _):
                        self._on_data(time_s, packet)
                    case (Piece() as piece, _):
                        self._unfinished = False
                        self._on_piece(piece)
                    case (RecordingState(error), _):
                        self._unfinished = error is None
                        self._update(recording_error=error)

    def _hand_over_unfinished(self) -> None:
        """A decoder that was ended could not finish its piece."""
        if self._unfinished and self._source.recording:
            self._unfinished = False
            for piece in self._source.recording.pieces()[-1:]:
                self._on_piece(piece)

    def _newest_s(self) -> float:
        return (self._newest and self._newest.moment.time_s) or 0.0

    def _receive(self, sample: live.Sample, pixels: Pixels) -> None:
        with self._lock:
            motion = chain(self._waiting.motion, sample.motion) if self._waiting else sample.motion
            self._waiting = Moment(sample.time_s, self._taken_s, motion)
            self._newest = LiveFrame(self._waiting, pixels, self.epoch + timedelta(seconds=sample.time_s))
            self._arrived = time.monotonic()
            self._steps.append(sample)
            decoded = self._status.frames_decoded + sample.frames
            self._status = replace(self._status, state="live", reason=None, frames_decoded=decoded)

    def _update(self, **changes: object) -> None:
        with self._lock:
            self._status = replace(self._status, **changes)  # type: ignore[arg-type]
