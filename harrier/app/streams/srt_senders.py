"""Notices an SRT sender that MediaMTX has accepted but passes nothing on from.

MediaMTX takes the format of announced audio from its first packet, and holds the video until then. It hangs up after a
megabyte. Its metrics show such a connection as idle, without the path that it asked for.
"""

import re
import secrets
import time

import httpx

HELD_UP = (
    "No video yet. A sender at {} connected by SRT, but its video is held up, as happens when it announces audio and "
    "sends none. Have that pilot switch audio on, or fully off, or send by RTMP."
)
PATIENCE_S = 3.0
REMEMBERED_S = 60.0
ANSWER_S = 0.5
_CONNECTION = re.compile(r'^srt_conns\{id="([^"]+)".*remoteAddr="([^"]+):\d+".*state="(\w+)"', re.MULTILINE)


class SrtSenders:
    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = host, port  # of MediaMTX's metrics
        self.user, self.password = "console", secrets.token_hex(16)  # the metrics name every stream's key
        self._client = httpx.Client(auth=(self.user, self.password), timeout=ANSWER_S, trust_env=False)
        self._idle: dict[str, tuple[str, float]] = {}  # by connection: its sender, and since when
        self._held_up: dict[str, float] = {}  # by sender: when last

    def held_up(self) -> str | None:
        """The address of one that was held up lately and has not got through since. Call this often."""
        try:
            connections = self._connections()
        except httpx.HTTPError:  # it is starting, or has died, which the keeper notices
            self._idle = {}
        else:
            self._follow(connections)
        self._held_up = {sender: at for sender, at in self._held_up.items() if time.monotonic() - at < REMEMBERED_S}
        return min(self._held_up, default=None)

    def _connections(self) -> dict[str, tuple[str, str]]:
        url = httpx.URL(scheme="http", host=self.host, port=self.port, path="/metrics", params={"type": "srt_conns"})
        answer = self._client.get(url, headers={"Connection": "close"})
        return {name: (sender, state) for name, sender, state in _CONNECTION.findall(answer.raise_for_status().text)}

    def _follow(self, connections: dict[str, tuple[str, str]]) -> None:
        now = time.monotonic()
        for name, (sender, since) in self._idle.items():
            if name not in connections or now - since > PATIENCE_S:
                self._held_up[sender] = now
        idle = {name: sender for name, (sender, state) in connections.items() if state == "idle"}
        self._idle = {name: self._idle.get(name, (sender, now)) for name, sender in idle.items()}
        for sender in {sender for sender, _ in connections.values()} - set(idle.values()):
            self._held_up.pop(sender, None)
