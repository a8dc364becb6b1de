"""Puts a live stream's packets on this machine's clock, spaced as the source says, whatever jumps its clock makes."""

import math
import time
from collections.abc import Sequence

import av

JUMP_S = 1.0
REORDER_S = 1.5  # the longest that a frame waits between decoding and showing
LATE_S = 0.35
SLOWER_S = 1.0  # packets that stay late for this long have a slower link, not a backlog

Arrival = tuple[av.Packet, float]  # with the time at which it came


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

    def restamp(self, packet: av.Packet, now_s: float, caught_up: bool) -> float:
        """Returns how long the packet was queued before it came at `now_s`. `caught_up`: the read had to wait for it.

        Frames that a hiccup held back keep the time at which they were due, or they would get a later pose.
        """
        tick_s = _tick_s(packet)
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

    def restamp_data(self, packet: av.Packet, now_s: float) -> float:
        """Returns the time of the frame that the packet goes with, however long both waited to be read."""
        tick_s, source_s = _tick_s(packet), self._last_source_s
        if packet.pts is not None and abs(packet.pts * tick_s - source_s) < JUMP_S:
            source_s = packet.pts * tick_s
        self._data_s = max(self._data_s + 0.001, min(source_s + self._offset_s, now_s))
        packet.pts = packet.dts = round(self._data_s / tick_s)
        return self._data_s


def backdated(read: Sequence[Arrival], since_s: float) -> list[Arrival]:
    """Packets that were read in a rush, each with the time at which it must have come, which is after `since_s`."""
    times: list[float] = []
    due_s, later_s = math.inf, None
    for packet, read_s in reversed(read):
        if packet.stream.type == "video":
            # FFmpeg gives a connection's first frame no time, and counts from there.
            source_s = (packet.dts or packet.pts or 0) * _tick_s(packet)
            if later_s is not None and abs(later_s - source_s) <= JUMP_S:
                due_s -= later_s - source_s
            later_s = source_s
        due_s = min(due_s, read_s)
        times.append(due_s)
    if times and (first_s := min(times)) < since_s:  # the source began with frames that it had kept
        end_s = read[-1][1]
        times = [end_s - (end_s - time_s) * (end_s - since_s) / (end_s - first_s) for time_s in times]
    return [(packet, time_s) for (packet, _), time_s in zip(read, reversed(times), strict=True)]


def _tick_s(packet: av.Packet) -> float:
    return float(packet.time_base or 1 / 90_000)
