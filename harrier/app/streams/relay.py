"""MediaMTX's settings, and the addresses that follow from them. It takes what pilots push and offers it as RTSP."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from harrier.app.settings import Settings
from harrier.app.streams.srt_senders import SrtSenders
from harrier.app.streams.tables import Stream

MISSING = (
    "Pushed streams need MediaMTX, which is not installed. Download it from "
    "github.com/bluenviron/mediamtx/releases and put the program in the console's data folder, or on the PATH. "
    "Streams that the console reads by address work without it."
)
RECENT = "recent"
# MediaMTX serves a reader only from the moment it asks, which for RTMP cannot be before two seconds have gone by.
_KEEP_RECENT = {
    "record": True,
    "recordPath": f"{RECENT}/%path/%s-%f",
    "recordFormat": "mpegts",
    "recordPartDuration": "50ms",
    "recordSegmentDuration": "5s",
    "recordDeleteAfter": "30s",
}


@dataclass(frozen=True)
class RelayState:
    """Kept in the data folder, for workers and other web processes."""

    rtmp_port: int
    rtsp_port: int
    srt_port: int
    problem: str | None = None
    held_up: str | None = None  # the address of an SRT sender whose video MediaMTX does not pass on

    @staticmethod
    def configured(settings: Settings) -> "RelayState":
        return RelayState(settings.rtmp_port, settings.rtsp_port, settings.srt_port)

    @staticmethod
    def read(settings: Settings) -> "RelayState":
        try:
            return RelayState(**json.loads((relay_folder(settings) / "state.json").read_text()))
        except (OSError, ValueError):
            return RelayState.configured(settings)

    def write(self, settings: Settings) -> None:
        write_json(relay_folder(settings) / "state.json", asdict(self))


def relay_folder(settings: Settings) -> Path:
    return settings.data / "relay"


def recent_folder(settings: Settings, stream: Stream) -> Path:
    return relay_folder(settings) / RECENT / _path(stream)


def write_json(path: Path, value: Any) -> None:
    partial = path.with_suffix(".part")
    with open(partial, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        json.dump(value, file, indent=1)
    partial.replace(path)


def find_mediamtx(settings: Settings) -> str | None:
    if settings.mediamtx:
        return str(settings.mediamtx)
    return shutil.which("mediamtx", path=settings.data) or shutil.which("mediamtx")


def listening_host(settings: Settings) -> str:
    """The console's own, so that nothing is open to the network unless the console is. Empty means every address."""
    with suppress(ValueError):
        if ip_address(settings.host).is_unspecified:
            return ""
    return "" if settings.mediamtx_host else settings.host


def reaching_host(settings: Settings) -> str:
    return settings.mediamtx_host or listening_host(settings) or "127.0.0.1"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def configuration(
    settings: Settings, state: RelayState, streams: Sequence[Stream], senders: SrtSenders
) -> dict[str, Any]:
    """A stream's key is its path, because many controllers take no password. Any other path is refused."""
    host = listening_host(settings)
    readers = [
        {"user": each.id, "pass": each.relay_password, "permissions": [{"action": "read", "path": _path(each)}]}
        for each in streams
    ]
    observer = {"user": senders.user, "pass": senders.password, "permissions": [{"action": "metrics"}]}
    return {
        "logLevel": "error",  # lower levels name the paths
        **dict.fromkeys(("api", "pprof", "playback", "hls", "webrtc"), False),
        "metrics": True,
        "metricsAddress": _at("" if settings.mediamtx_host else senders.host, senders.port),
        "rtmpAddress": _at(host, state.rtmp_port),
        "rtspAddress": _at(host, state.rtsp_port),
        "rtspTransports": ["tcp"],
        "srtAddress": _at(host, state.srt_port),
        "writeQueueSize": 4096,
        "authInternalUsers": [{"user": "any", "permissions": [{"action": "publish"}]}, observer, *readers],
        "pathDefaults": {} if settings.mediamtx_host else _KEEP_RECENT,
        # A controller that reconnects takes over from its own dead connection.
        "paths": {_path(each): {"overridePublisher": True} for each in streams},
    }


def reading_url(settings: Settings, state: RelayState, stream: Stream) -> str:
    return f"rtsp://{stream.id}:{stream.relay_password}@{_at(reaching_host(settings), state.rtsp_port)}/{_path(stream)}"


def pushing_urls(host: str, state: RelayState, stream: Stream) -> dict[str, str]:
    return {
        "rtmp": f"rtmp://{_at(host, state.rtmp_port)}/{_path(stream)}",
        "srt": f"srt://{_at(host, state.srt_port)}?streamid=publish:{_path(stream)}&pkt_size=1316",
        "rtsp": f"rtsp://{_at(host, state.rtsp_port)}/{_path(stream)}",
    }


def _path(stream: Stream) -> str:
    return f"live/{stream.push_key}"


def _at(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
