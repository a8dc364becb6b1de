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
_H264_WHOLE_PICTURE = re.compile(b"\0\0\1[\x25\x45\x65]")  # the start of an IDR slice
_PIECE_NAME = re.compile(r"(\d{13})(?:-(\d+))?")  # its start, and any lead-in, in milliseconds
MAX_LEAD_IN_FRAMES = 1200


@dataclass(frozen=True, slots=True)
class Piece:
    """One file of a recording. A frame's time in it is the stream's time_s less `start_s`."""

    path: Path
    start_s: float
    lead_in_s: float = 0.0  # it repeats this much of the piece before, from which a decoder builds up its picture

    def has_begun_by(self, time_s: float) -> bool:
        return self.start_s + self.lead_in_s <= time_s + SAME_FRAME_S


@dataclass(frozen=True, slots=True)
class Recording:
    folder: Path
    piece_s: float = 60.0
    min_free_bytes: int = 0  # recording pauses while the disk has less

    def piece_from(self, start_s: float, lead_in_s: float = 0.0) -> Piece:
        start_ms, lead_in_ms = round(start_s * 1000), round(lead_in_s * 1000)
        name = f"{start_ms:013d}-{lead_in_ms}.ts" if lead_in_ms else f"{start_ms:013d}.ts"
        return Piece(self.folder / name, start_ms / 1000, lead_in_ms / 1000)

    def pieces(self) -> list[Piece]:
        """All pieces in order, with the one being written and any that a stop or a power cut left unfinished."""
        named = ((path, _PIECE_NAME.fullmatch(path.stem)) for path in sorted(self.folder.glob("*.ts")))
        return [Piece(path, int(name[1]) / 1000, int(name[2] or 0) / 1000) for path, name in named if name]

    def piece_at(self, time_s: float) -> Piece | None:
        """The last piece to start by then. It may have ended earlier, if the stream was down."""
        return next((piece for piece in reversed(self.pieces()) if piece.has_begun_by(time_s)), None)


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
        self._period: list[av.Packet] = []  # the frames since the last key frame, if that was not a whole picture

    def write(self, packet: av.Packet) -> Iterator[Item]:
        """Takes the packet over, so decode it first. Yields finished Pieces and changes of RecordingState."""
        if self._recording is None:
            return
        try:
            if packet.is_keyframe and packet.stream.type == "video":
                yield from self._write_key_frame(self._recording, packet)
            else:
                if packet.stream.type == "video" and 0 < len(self._period) < MAX_LEAD_IN_FRAMES:
                    self._period.append(copy_of(packet, packet.stream))
                self._mux(packet)
        except (av.FFmpegError, OSError) as error:
            yield from self.finish()
            yield RecordingState(f"The stream is not being recorded: {error.strerror}."), None

    def finish(self) -> Iterator[Item]:
        piece, self._piece, self._container = self._piece, None, None
        with suppress(av.FFmpegError, OSError):  # what has reached the disk is readable as it is
            self._files.close()
        if piece:
            yield piece, None

    def _write_key_frame(self, recording: Recording, packet: av.Packet) -> Iterator[Item]:
        """With intra-refresh a picture is whole only a period after a key frame, so a piece repeats the last period."""
        self._check_room(recording)
        gradual = packet.stream.codec_context.name == "h264" and not _H264_WHOLE_PICTURE.search(bytes(packet))
        lead_in = self._period if gradual and self._piece and len(self._period) < MAX_LEAD_IN_FRAMES else []
        after_whole_picture = gradual and not self._period
        self._period = [copy_of(packet, packet.stream)] if gradual else []
        packets = [*lead_in, packet]
        start_s = _time_s(packets[0])
        if self._piece is None or (start_s - self._piece.start_s >= recording.piece_s and not after_whole_picture):
            yield from self.finish()
            self._start(recording.piece_from(start_s, _time_s(packet) - start_s))
            yield RecordingState(None), None
            for each in (_self_contained(packets[0]), *packets[1:]):
                self._mux(each)
        else:
            if self._sync and (self._syncing is None or self._syncing.done()):
                self._syncing = self._sync()
            self._mux(packet)

    def _mux(self, packet: av.Packet) -> None:
        if self._container and (output := self._outputs.get(packet.stream.index)):
            packet.stream = output
            self._container.mux(packet)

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
    codec = packet.stream.codec_context
    if codec.name != "h264" or not codec.extradata or _H264_PARAMETERS.search(bytes(packet)):
        return packet
    return copy_of(packet, packet.stream, prefix=codec.extradata)


def copy_of(packet: av.Packet, track: Stream, prefix: bytes = b"") -> av.Packet:
    copy = av.Packet(prefix + bytes(packet))
    copy.stream, copy.time_base, copy.is_keyframe = track, packet.time_base, packet.is_keyframe
    copy.pts, copy.dts = packet.pts, packet.dts
    return copy


def _time_s(packet: av.Packet) -> float:
    return float((packet.pts or 0) * (packet.time_base or 0))
