"""Runs MediaMTX while any pushed stream is wanted, keeps its settings current, and restarts it if it dies or hangs."""

import logging
import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import select

from harrier.app.settings import Settings
from harrier.app.store.database import Database
from harrier.app.streams import relay, tether
from harrier.app.streams.relay import RelayState
from harrier.app.streams.srt_senders import SrtSenders
from harrier.app.streams.tables import Stream

SETTLE_S = 1.5  # MediaMTX ignores a change to its settings that follows another within a second
ANSWER_S = 1.5
HUNG_S = 6.0
PORTS_TRIED = 20
METRICS_PORT = 9998  # of a MediaMTX that something else starts

log = logging.getLogger(__name__)


class RelayKeeper:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self._folder = relay.relay_folder(settings)
        self._lock = FileLock(self._folder / "lock", thread_local=False)  # one web process keeps it for all
        self._state: RelayState | None = None
        self._written: dict[str, Any] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._senders = SrtSenders(settings.mediamtx_host or "127.0.0.1", METRICS_PORT)
        self._changed_at = self._answered_at = float("-inf")

    def tend(self) -> None:
        """Call this several times a second."""
        with self._database.read() as db:
            wanted = select(Stream).where(Stream.push_key.is_not(None), Stream.state != "stopped")
            streams = db.scalars(wanted.order_by(Stream.id)).all()
        if not (streams or self._settings.mediamtx_host):
            return self.close()
        if not self._is_ours() or time.monotonic() - self._changed_at < SETTLE_S:
            return None
        if self._process:
            self._check(self._process)
        state = self._state or RelayState.configured(self._settings)
        starting = not (self._process or self._settings.mediamtx_host)
        program = starting and relay.find_mediamtx(self._settings)
        if starting:
            state = replace(self._free_ports(), problem=state.problem if program else relay.MISSING)
        elif not state.problem:
            state = replace(state, held_up=self._senders.held_up())
        if program:
            self._senders.port = _any_free_port(self._senders.host)
        self._note(state)
        if (wanted_settings := relay.configuration(self._settings, state, streams, self._senders)) != self._written:
            relay.write_json(self._folder / "mediamtx.yml", wanted_settings)
            self._written, self._changed_at = wanted_settings, time.monotonic()
        return self._start(program) if program else None

    def close(self) -> None:
        self._stop()
        self._lock.release(force=True)
        self._state = self._written = None

    def _is_ours(self) -> bool:
        try:
            if not self._lock.is_locked:
                self._folder.mkdir(exist_ok=True)
                self._lock.acquire(timeout=0)
        except Timeout:
            return False
        return True

    def _note(self, state: RelayState) -> None:
        if state != self._state:
            state.write(self._settings)
            self._state = state
            if state.problem:
                log.warning("%s", state.problem)

    def _free_ports(self) -> RelayState:
        """The next port will do if another program has one: the page shows the pilot whichever it is."""
        settings, host = self._settings, relay.listening_host(self._settings)
        return RelayState(
            _free_port(host, settings.rtmp_port, socket.SOCK_STREAM),
            _free_port(host, settings.rtsp_port, socket.SOCK_STREAM),
            _free_port(host, settings.srt_port, socket.SOCK_DGRAM),
        )

    def _start(self, program: str) -> None:
        command = [sys.executable, "-I", tether.__file__, program, str(self._folder / "mediamtx.yml")]
        # MTX_ variables would override the settings, which are all that keeps strangers out.
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("MTX_", "RTSP_"))}
        with (self._folder / "errors.log").open("wb") as output:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=output, cwd=self._folder, env=environment
            )
        self._changed_at = self._answered_at = time.monotonic()

    def _check(self, process: subprocess.Popen[bytes]) -> None:
        assert self._state
        if process.poll() is not None:
            said = (self._folder / "errors.log").read_text(errors="replace").strip().rpartition("\n")[2]
            problem = f"MediaMTX stopped, and is being started again. {said[:300]}"
        elif _answers(relay.reaching_host(self._settings), self._state.rtsp_port):
            self._answered_at = time.monotonic()
            return self._note(replace(self._state, problem=None))
        elif time.monotonic() - self._answered_at > HUNG_S:
            problem = "MediaMTX hung, and is being started again."
        else:
            return None
        self._stop()
        return self._note(replace(self._state, problem=problem.strip()))

    def _stop(self) -> None:
        if self._process:
            self._process.communicate()  # closes its input, and waits
            self._process = None
            shutil.rmtree(self._folder / relay.RECENT, ignore_errors=True)


def _free_port(host: str, first: int, kind: socket.SocketKind) -> int:
    for port in range(first, first + PORTS_TRIED):
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind) as probe:
            if os.name != "nt" and kind == socket.SOCK_STREAM:  # connections that are closing do not hold a port
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((host, port))
            except OSError:
                continue
            return port
    return first


def _any_free_port(host: str) -> int:
    with socket.create_server((host, 0)) as probe:
        return int(probe.getsockname()[1])


def _answers(host: str, port: int) -> bool:
    try:
        with socket.create_connection((host, port), ANSWER_S) as link:
            link.sendall(b"OPTIONS * RTSP/1.0\r\nCSeq: 1\r\n\r\n")
            return link.recv(1024).startswith(b"RTSP/")
    except OSError:
        return False
