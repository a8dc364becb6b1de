"""One connection to a live stream. Runs in a decoder process, for a Feed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import av
from av import VideoStream
from av.container import InputContainer
from av.stream import Stream

from harrier.app.pipeline.decode.child import Item
from harrier.app.pipeline.decode.clock import Arrival, Clock, backdated
from harrier.app.pipeline.decode.container import DECODER_LIMITS
from harrier.app.pipeline.decode.frames import thumbnail, upright_pixels
from harrier.app.pipeline.decode.media import MediaError
from harrier.app.pipeline.decode.motion import Motion, MotionMeter
from harrier.app.pipeline.decode.recent import packets_before
from harrier.app.pipeline.decode.recorder import Recorder, Recording

Transport = Literal["auto", "tcp", "udp"]

OPEN_S = 10.0
STALL_S = 3.0
STALLED = f"No video has arrived for {STALL_S:g} s."
ABSENT = "The source has no stream at that path."
REFUSED = "The source refused the user name or password."
SAMPLE_S = 0.12  # between the frames that are converted and handed over
MAX_LAG_S = 0.7  # further behind than this, decoding waits for a fresh key frame
ONE_THREAD_PX = 1920 * 1088
_CAUGHT_UP_S = 0.015  # a read that has to wait this long shows that nothing is queued
_RUSH_S = 0.03  # long enough to read all that FFmpeg kept while it probed the stream

_OPTIONS = {
    "protocol_whitelist": "rtsp,rtsps,rtp,srtp,tcp,udp,tls",
    "allowed_media_types": "video+data",  # some controllers announce audio and never send it
    "analyzeduration": "300000",
    "fpsprobesize": "0",
    "timeout": str(int(STALL_S * 1e6)),
    "buffer_size": str(4 * 2**20),  # over UDP, a key frame arrives faster than it is read
}
_TRANSPORTS = {"auto": {"rtsp_flags": "prefer_tcp"}, "tcp": {"rtsp_transport": "tcp"}, "udp": {"rtsp_transport": "udp"}}
_CAUSES: list[tuple[type[Exception] | tuple[type[Exception], ...], str]] = [
    ((av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError), REFUSED),
    (av.error.HTTPNotFoundError, ABSENT),
    (ConnectionRefusedError, "The connection was refused: nothing is listening at that address."),
    ((TimeoutError, av.error.ExitError), "The source does not answer."),
    (av.error.InvalidDataError, "The source does not answer, or does not speak RTSP."),
    ((EOFError, ConnectionError), "The source closed the connection."),
]


@dataclass(frozen=True)
class Source:
    url: str = field(repr=False)
    transport: Transport
    recording: Recording | None
    recent: Path | None = field(repr=False)  # where the relay keeps the last seconds that it took


class Sample(NamedTuple):
    time_s: float
    motion: Motion  # from the sample before
    frames: int  # that have arrived since then


class Data(NamedTuple):
    time_s: float
    packet: bytes


def watch(source: Source, epoch: float, since_s: float) -> Iterator[Item | None]:
    """Yields Samples with their pictures, Data, and the recorder's news, until it raises MediaError with the cause.

    `since_s` is how far earlier connections got.
    """
    options = _OPTIONS | DECODER_LIMITS | _TRANSPORTS[source.transport]
    clock = Clock(epoch)
    began_s = clock.now_s()
    try:
        container = av.open(source.url, format="rtsp", options=options, timeout=(OPEN_S, STALL_S))
    except av.FFmpegError as error:
        raise MediaError(_cause(error)) from None
    try:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise MediaError("The stream has no video that can be read. H.264 and H.265 can.")
        tracks: list[Stream] = [container.streams.video[0], *container.streams.data]
        recorder = Recorder(source.recording, tracks)
        try:
            arrivals = _arrivals(container, tracks, clock, began_s)
            yield from _read(container.streams.video[0], arrivals, clock, recorder, partial(_missed, source, since_s))
            cause = "The source ended the stream."
        except av.FFmpegError as error:
            cause = STALLED if isinstance(error, TimeoutError | av.error.ExitError) else _cause(error)
        yield from recorder.finish()
        raise MediaError(cause)
    finally:
        container.close()


def _arrivals(container: InputContainer, tracks: list[Stream], clock: Clock, began_s: float) -> Iterator[Arrival]:
    """Probing holds back the first packets. Timed as they are read, all their ground would fall on one instant."""
    packets = ((packet, clock.now_s()) for packet in container.demux(tracks) if packet.size)
    probed, until_s = [], clock.now_s() + _RUSH_S
    try:
        for arrival in packets:
            probed.append(arrival)
            if arrival[1] > until_s:
                break
    except av.FFmpegError:
        yield from backdated(probed, began_s)
        raise
    yield from backdated(probed, began_s)
    yield from packets


def _missed(source: Source, since_s: float, first: av.Packet) -> list[av.Packet]:
    if not (source.recent and source.recording):
        return []
    begun = [piece.start_s + piece.lead_in_s for piece in source.recording.pieces()[-1:]]
    return packets_before(first, source.recent, max([since_s, *begun]) + SAMPLE_S)


def _read(
    video: VideoStream,
    arrivals: Iterator[Arrival],
    clock: Clock,
    recorder: Recorder,
    missed: Callable[[av.Packet], list[av.Packet]],
) -> Iterator[Item | None]:
    video.codec_context.options = dict(DECODER_LIMITS)
    # A second thread holds back a frame, and one keeps up with 1080p.
    video.thread_type, video.thread_count = "AUTO", 1 if 0 < video.width * video.height <= ONE_THREAD_PX else 2
    meter = MotionMeter()
    sampled_s, arrived, skipping, first = -SAMPLE_S, 0, False, True
    asked_s = video_s = clock.now_s()
    for packet, came_s in arrivals:
        # Data may go on without video. And as a read times out, FFmpeg hands over the frame that it held back.
        if came_s - (video_s if packet.stream.type == "data" else asked_s) >= STALL_S:
            raise av.error.TimeoutError(0, STALLED)
        if packet.stream.type == "data":
            yield Data(clock.restamp_data(packet, came_s), bytes(packet)), None
        else:
            video_s, arrived = came_s, arrived + 1
            lag_s = clock.restamp(packet, came_s, caught_up=video_s - asked_s > _CAUGHT_UP_S)
            if first:
                for earlier in missed(packet):
                    yield from recorder.write(earlier)
                first = False
            skipping = not packet.is_keyframe and (skipping or lag_s > MAX_LAG_S)
            frames = []
            if not skipping:
                with suppress(av.FFmpegError):  # lost packets spoil frames until the next key frame
                    frames = video.codec_context.decode(packet)
            for frame in frames:
                time_s = round((frame.pts or 0) * float(video.time_base or 0), 6)
                if time_s - sampled_s >= SAMPLE_S:
                    yield Sample(time_s, meter.measure(*thumbnail(frame)), arrived), upright_pixels(frame)
                    sampled_s, arrived = time_s, 0
            if not frames:
                yield None
        yield from recorder.write(packet)
        asked_s = clock.now_s()


def _cause(error: av.FFmpegError) -> str:
    """FFmpeg's own message holds the URL."""
    known = (cause for kinds, cause in _CAUSES if isinstance(error, kinds))
    return next(known, f"The source cannot be reached: {error.strerror}.")
