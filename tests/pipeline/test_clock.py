from fractions import Fraction
from itertools import pairwise

import av
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from harrier.app.pipeline.decode.clock import Clock


def stamped(arrivals):
    """Each arrival is the source's time and this machine's. Gives the new times, and how long each was queued."""
    clock, times, queued, last_s = Clock(0), [], [], -1
    for source_s, now_s in arrivals:
        clock.now_s = lambda: now_s  # noqa: B023
        packet = av.Packet(b"x")
        packet.time_base, packet.pts = Fraction(1, 90_000), round(source_s * 90_000)
        queued.append(clock.restamp(packet, clock.now_s(), caught_up=now_s - last_s > 0.015))
        times.append(packet.pts / 90_000)
        last_s = now_s
    return times, queued


def test_frames_held_back_by_a_hiccup_keep_their_time_and_are_all_decoded():
    due = [n / 10 for n in range(60)]
    times, queued = stamped((500 + t, 3 + t / 100 if 1 < t <= 3 else t) for t in due)
    assert times == approx(due, abs=0.001)
    assert max(queued) < 0.1


def test_a_source_that_paused_its_clock_is_followed():
    times, _ = stamped((n / 10, n / 10 + 2 * (n >= 10)) for n in range(40))
    assert times[-1] == approx(5.9, abs=0.001)


@given(st.lists(st.tuples(st.floats(0, 1e5), st.floats(0, 2)), max_size=30))
def test_time_rises_and_never_runs_ahead(steps):
    arrivals = [(source_s, sum(wait for _, wait in steps[: n + 1])) for n, (source_s, _) in enumerate(steps)]
    times, _ = stamped(arrivals)
    assert all(earlier < later for earlier, later in pairwise(times))
    assert all(time_s <= now_s + 0.001 for time_s, (_, now_s) in zip(times, arrivals, strict=True))


@given(st.floats(2, 50_000), st.sampled_from([-1, 1]))
def test_a_jump_that_reaches_pts_before_dts_puts_no_frame_in_the_future(jump_s, sign):
    clock, shown = Clock(0), [n + step for n in range(0, 60, 3) for step in (3, 1, 2)]
    for n, number in enumerate(shown):
        clock.now_s = lambda: n / 10  # noqa: B023
        packet = av.Packet(b"x")
        packet.time_base = Fraction(1, 90_000)
        packet.pts = round((60_000 + number / 10 + sign * jump_s * (n >= 30)) * 90_000)
        packet.dts = round((60_000 + n / 10 + sign * jump_s * (n >= 32)) * 90_000)
        clock.restamp(packet, clock.now_s(), caught_up=True)
        assert packet.pts / 90_000 == approx(number / 10, abs=0.7)
