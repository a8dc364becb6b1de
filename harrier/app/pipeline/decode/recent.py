"""Fetches the start of a pushed stream, which MediaMTX took before it had a reader, from the files that it keeps."""

from contextlib import suppress
from pathlib import Path

import av

from harrier.app.pipeline.decode.clock import JUMP_S
from harrier.app.pipeline.decode.container import open_container
from harrier.app.pipeline.decode.media import MediaError
from harrier.app.pipeline.decode.recorder import copy_of

FILES = 2  # the newest may only just have been begun
MAX_FILE_BYTES = 48 * 2**20  # MediaMTX can end a file only at a whole key frame
TICKS_PER_S = 90_000  # in both MPEG-TS and RTP


def packets_before(first: av.Packet, folder: Path, since_s: float) -> list[av.Packet]:
    """The video that led up to `first` without a break, on its clock, as far back as `since_s`."""
    kept, wanted = _newest_packets(folder), _picture_data(first)
    while kept and _picture_data(kept[-1]) != wanted:
        kept.pop()
    if not kept:
        return []
    later = kept.pop()
    shift, dts, missed = (first.pts or 0) - (later.pts or 0), first.dts or 0, []
    for packet in reversed(kept):
        dts = min(dts - 1, (packet.dts or 0) + shift)
        if not 0 <= (later.dts or 0) - (packet.dts or 0) <= JUMP_S * TICKS_PER_S or dts <= since_s * TICKS_PER_S:
            break
        missed.append(copy := copy_of(packet, first.stream))
        copy.pts, copy.dts, later = (packet.pts or 0) + shift, dts, packet
    return missed[::-1]


def _newest_packets(folder: Path) -> list[av.Packet]:
    packets: list[av.Packet] = []
    for path in sorted(folder.glob("*.ts"))[-FILES:]:
        with suppress(MediaError, av.FFmpegError, OSError, IndexError):  # it is being written, or removed
            if path.stat().st_size <= MAX_FILE_BYTES:
                with open_container(path) as container:
                    packets.extend(packet for packet in container.demux(video=0) if packet.size)
    return packets


def _picture_data(packet: av.Packet) -> bytes:
    """Each protocol puts its own small units round it."""
    return max(bytes(packet).split(b"\0\0\1"), key=len).rstrip(b"\0")
