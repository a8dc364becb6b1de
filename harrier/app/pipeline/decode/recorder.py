"""Records a stream without re-encoding, as MPEG-TS pieces, which stay readable wherever they are cut off."""

import errno
import os
import re
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import OutputContainer
from av.stream import Stream

from harrier.app.pipeline.decode.child import Item

SAME_FRAME_S = 0.002  # a piece's name gives its start to the millisecond
# Without the second, a data track that falls silent would hold video back from the disk for ten seconds.
_AT_ONCE = {"flush_packets": "1", "max_interleave_delta": "1"}
_H264_PARAMETERS = re.compile(b"\0\0\1[\x27\x47\x67]")  # the start of a sequence parameter set


@dataclass(frozen=True, slots=True)
class Piece:
    """One file of a recording. A frame's time in it is the stream's time_s less `start_s`."""

    path: Path
    start_s: float


@dataclass(frozen=True, slots=True)
class Recording:
    folder: Path
    piece_s: float = 60.0
    min_free_bytes: int = 0  # recording pauses while the disk has less

    def piece_from(self, start_s: float) -> Piece:
        milliseconds = round(start_s * 1000)
        return Piece(self.folder / f"{milliseconds:013d}.ts", milliseconds / 1000)

    def pieces(self) -> list[Piece]:
        """All pieces in order, with the one being written and any that a stop or a power cut left unfinished."""
        return [Piece(path, int(path.stem) / 1000) for path in sorted(self.folder.glob("[0-9]" * 13 + ".ts"))]

    def piece_at(self, time_s: float) -> Piece | None:
        """The last piece to start by then. It may have ended earlier, if the stream was down."""
        return next((piece for piece in reversed(self.pieces()) if piece.start_s <= time_s + SAME_FRAME_S), None)


@dataclass(frozen=True, slots=True)
class RecordingState:
    error: str | None


class Recorder:
    """Starts each piece at a key frame. A failure, such as a full disk, is reported and never stops the stream."""

    def __init__(self, recording: Recording | None, tracks: list[Stream]) -> None:
        self._recording = recording
        self._tracks = tracks
        self._piece: Piece | None = None
        self._container: OutputContainer | None = None
        self._files = ExitStack()
        self._outputs: dict[int, Stream] = {}
        self._sync: Callable[[], Future[None]] | None = None
        self._syncing: Future[None] | None = None

    def write(self, packet: av.Packet) -> Iterator[Item]:
        """Takes the packet over, so decode it first. Yields finished Pieces and changes of RecordingState."""
        if self._recording is None:
            return
        try:
            if packet.is_keyframe and packet.stream.type == "video":
                time_s = float((packet.pts or 0) * (packet.time_base or 0))
                self._check_room(self._recording)
                if self._piece is None or time_s - self._piece.start_s >= self._recording.piece_s:
                    yield from self.finish()
                    self._start(self._recording.piece_from(time_s))
                    packet = _self_contained(packet)
                    yield RecordingState(None), None
                elif self._sync and (self._syncing is None or self._syncing.done()):
                    self._syncing = self._sync()
            if self._container and (output := self._outputs.get(packet.stream.index)):
                packet.stream = output
                self._container.mux(packet)
        except (av.FFmpegError, OSError) as error:
            yield from self.finish()
            yield RecordingState(f"The stream is not being recorded: {error.strerror}."), None

    def finish(self) -> Iterator[Item]:
        piece, self._piece, self._container = self._piece, None, None
        with suppress(av.FFmpegError, OSError):  # what has reached the disk is readable as it is
            self._files.close()
        if piece:
            yield piece, None

    def _check_room(self, recording: Recording) -> None:
        if self._piece is None:
            recording.folder.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(recording.folder).free < recording.min_free_bytes:
            raise OSError(errno.ENOSPC, "the disk is nearly full")

    def _start(self, piece: Piece) -> None:
        file = self._files.enter_context(piece.path.open("wb", buffering=0))
        self._files.callback(os.fsync, file.fileno())
        disk = self._files.enter_context(ThreadPoolExecutor(1))  # a slow disk must not hold up decoding
        self._sync = lambda: disk.submit(os.fsync, file.fileno())
        container = av.open(file, "w", format="mpegts", container_options=_AT_ONCE)
        self._files.enter_context(container)
        self._outputs = {track.index: container.add_stream_from_template(track) for track in self._tracks}
        self._piece, self._container = piece, container


def _self_contained(packet: av.Packet) -> av.Packet:
    """The key frames of an encoder that refreshes the picture bit by bit may lack what a decoder starts from."""
    codec, data = packet.stream.codec_context, bytes(packet)
    if codec.name != "h264" or not codec.extradata or _H264_PARAMETERS.search(data):
        return packet
    whole = av.Packet(codec.extradata + data)
    whole.stream, whole.time_base, whole.is_keyframe = packet.stream, packet.time_base, True
    whole.pts, whole.dts = packet.pts, packet.dts
    return whole
