"""Puts a live stream's packets on this machine's clock, spaced as the source says, whatever jumps its clock makes."""

import math
import time

import av

JUMP_S = 1.0
REORDER_S = 1.5  # the longest that a frame waits between decoding and showing
LATE_S = 0.35
SLOWER_S = 1.0  # packets that stay late for this long have a slower link, not a backlog


class Clock:
    def __init__(self, zero: float) -> None:
        """`zero` is a time.monotonic()."""
        self._zero = zero
        self._offset_s = math.inf  # added to the source's times
        self._pace_s = math.inf  # the same, for the packets that are arriving now
        self._on_time_s = 0.0
        self._last_source_s = 0.0
        self._last_dts = -1
        self._data_s = 0.0

    def now_s(self) -> float:
        return time.monotonic() - self._zero

    def restamp(self, packet: av.Packet, caught_up: bool) -> float:
        """Returns how long the packet has been queued here. `caught_up` says that the read had to wait for it.

        Frames that a hiccup held back keep the time at which they were due, or they would get a later pose.
        """
        tick_s, now_s = _tick_s(packet), self.now_s()
        stamps = [stamp * tick_s for stamp in (packet.dts, packet.pts) if stamp is not None] or [self._last_source_s]
        # With B-frames FFmpeg guesses dts from earlier packets, so it follows a jump a few packets late.
        if abs(stamps[-1] - stamps[0]) > REORDER_S:
            stamps[0] = stamps[-1] if abs(stamps[-1] - self._last_source_s) > REORDER_S else self._last_source_s
        jumped = abs(stamps[0] - self._last_source_s) > JUMP_S
        self._last_source_s = stamps[0]
        offset_s = now_s - stamps[0]
        if jumped or offset_s < self._pace_s or (caught_up and offset_s - self._pace_s > LATE_S):
            self._pace_s, was_on_time = offset_s, self._pace_s == self._offset_s
            self._on_time_s = now_s if was_on_time else self._on_time_s
        if jumped or self._pace_s - self._offset_s <= 0 or now_s - self._on_time_s > SLOWER_S:
            self._offset_s = self._pace_s
        packet.dts = self._last_dts = max(self._last_dts + 1, round((stamps[0] + self._offset_s) / tick_s))
        packet.pts = max(self._last_dts, round((stamps[-1] + self._offset_s) / tick_s))
        return offset_s - self._pace_s

    def restamp_data(self, packet: av.Packet) -> float:
        """Returns the time of the frame that the packet goes with, however long both waited to be read."""
        tick_s, source_s = _tick_s(packet), self._last_source_s
        if packet.pts is not None and abs(packet.pts * tick_s - source_s) < JUMP_S:
            source_s = packet.pts * tick_s
        self._data_s = max(self._data_s + 0.001, min(source_s + self._offset_s, self.now_s()))
        packet.pts = packet.dts = round(self._data_s / tick_s)
        return self._data_s


def _tick_s(packet: av.Packet) -> float:
    return float(packet.time_base or 1 / 90_000)
