import dataclasses
from dataclasses import replace

import cv2
import numpy as np
import pytest

from harrier.app.geo.corrections import Corrections
from harrier.app.geo.earth import distance_m, wrap_degrees
from harrier.app.geo.pose import Lens
from harrier.app.geo.view import View
from harrier.app.pipeline.analysis import analyse_video
from harrier.app.pipeline.notices import ADVICE, faults, legible, notices
from harrier.app.pipeline.placing import Placing, person_size, view_of
from harrier.model.runtime.sensor import UNREADABLE_PALETTE
from tests.pipeline.aircraft import SIZE, photograph, pose_over
from tests.pipeline.painted import FigureDetector, facts_of
from tests.pipeline.pan import write_video


def crabbing(time_s, pitch):
    """East at 8 m/s for 12 s, then hovering, while the camera turns slowly from north-west."""
    return pose_over(700 + 80 * min(time_s, 12), 700, time_s, yaw=-50 + 4 * time_s, pitch=pitch, height_m=25.0)


@pytest.fixture(scope="module", params=[-90.0, -50.0])
def flight(request, decoders, ground, tmp_path_factory):
    frames = (photograph(ground, crabbing(n / 10, request.param)) for n in range(160))
    video = write_video(tmp_path_factory.mktemp("flight") / "a.mp4", frames, fps=10)
    return request.param, [frame for frame, _ in analyse_video(video, decoders, FigureDetector())]


def yaw_errors(placing, frames, pitch):
    return [abs(wrap_degrees(placing.view(frame).pose.yaw - crabbing(frame.time_s, pitch).yaw)) for frame in frames]


def test_a_tilt_and_the_grounds_motion_give_the_heading(flight):
    pitch, frames = flight

    def recorded(time_s):
        return replace(crabbing(time_s, pitch), yaw=None, pitch=None, roll=None)

    untilted = Placing(recorded, frames)
    assert untilted.view(frames[3]).lacks
    assert "tilt" in untilted.notes[0]
    placing = Placing(recorded, frames, corrections=Corrections(tilt=pitch))
    assert max(yaw_errors(placing, frames, pitch)) < 2
    assert "heading from motion" in placing.view(frames[3]).locate([(240, 200)])[0].basis
    assert placing.uses_motion


def test_no_heading_is_invented_from_a_track_that_does_not_fit_or_does_not_move(flight):
    pitch, frames = flight
    jitter = np.random.default_rng(0).normal(0, 20, (200, 2))
    placing = Placing(lambda t: pose_over(*500 + jitter[int(t * 10)], t, yaw=None, pitch=pitch), frames)
    assert all(placing.view(frame).lacks for frame in frames)
    assert "No heading" in placing.notes[0]


@pytest.mark.parametrize("error", [0, 20, -175])
def test_a_wrong_compass_is_corrected_and_a_right_one_left_alone(flight, error):
    pitch, frames = flight

    def recorded(time_s):
        return replace(pose := crabbing(time_s, pitch), yaw=pose.yaw + error)

    placing = Placing(recorded, frames)
    assert max(yaw_errors(placing, frames, pitch)) < 2
    assert placing.uses_motion == bool(placing.notes) == bool(error)
    assert Placing(recorded, frames, corrections=Corrections(heading_offset=9)).corrections.heading_offset == 9


@pytest.mark.parametrize("swing", [lambda t: 25 * np.sin(t), lambda t: 40 * (t > 12)])
def test_a_wandering_compass_widens_the_radius_until_it_holds(flight, swing):
    pitch, frames = flight

    def recorded(time_s):
        return replace(pose := crabbing(time_s, pitch), yaw=pose.yaw + swing(time_s))

    def share_inside(placing):
        truths = (View(crabbing(frame.time_s, pitch), SIZE).locate((470, 10))[0] for frame in frames)
        pairs = zip(truths, (placing.view(frame).locate((470, 10))[0] for frame in frames), strict=True)
        return np.mean([distance_m((a.lat, a.lon), (b.lat, b.lon)) <= b.error_m for a, b in pairs])

    given = Corrections(takeoff=(recorded(6).lat, recorded(6).lon))
    placing = Placing(recorded, frames, corrections=given)
    assert placing.uses_motion
    assert "changing amounts" in placing.notes[0]
    assert share_inside(placing) >= 0.85 > share_inside(Placing(recorded, corrections=given))


@pytest.mark.parametrize("lens", [None, Lens(0.8, 0.82, 0.02, -0.01, -0.1, 0.02, 0.004, -0.007)])
@pytest.mark.parametrize(("orientation", "turns"), [(6, -1), (3, 2), (8, 1)])
def test_a_turned_photos_pixels_land_where_they_did(lens, orientation, turns):
    stored = np.zeros((270, 480, 3), np.uint8)
    stored[40:46, 400:406] = 255
    frame = replace(facts_of(np.rot90(stored, turns).copy()), orientation=orientation)
    pose = pose_over(0, 0, yaw=30, pitch=-55, roll=4, lens=lens)
    [truth], [found] = (
        View(pose, SIZE).locate((403, 43)),
        view_of(pose, frame).locate(np.add(frame.detections[0].box[:2], 3)),
    )
    assert distance_m((truth.lat, truth.lon), (found.lat, found.lon)) < 0.01


def test_a_persons_size_is_given_only_when_the_distance_is_known():
    def size(**changes):
        return person_size(lambda time_s: pose_over(0, 0, **changes))(None, SIZE)

    assert size(range_m=40.0) == pytest.approx(17, abs=0.1)
    assert size() is None
    assert size(range_m=40.0, hfov=None) is None
    assert size(range_m=80.0, pitch=-30.0) is None


def test_footage_that_cannot_show_a_person_is_announced(ground):
    good = ground[:540, :960]
    high = View(pose_over(0, 0, height_m=300.0), (960, 540))
    cases = [
        (good, []),
        (good // 8, ["dark"]),
        (good // 30 + 200, ["washed_out"]),
        (cv2.blur(good, (25, 1)), ["blurred"]),
    ]
    assert [faults(facts_of(pixels)) for pixels, _ in cases] == [expected for _, expected in cases]
    assert not faults(facts_of(good // 8, sensor="thermal"))
    assert faults(facts_of(good), high) == ["too_high"]
    assert legible(facts_of(good), high)
    assert not legible(facts_of(good // 8))
    rainbow = dataclasses.replace(facts_of(good), notice=UNREADABLE_PALETTE)
    assert not legible(rainbow)
    assert [ADVICE["palette"] in each for each in notices([(rainbow, None)])] == [True]
    [notice] = notices([(facts_of(good // 8), None), *[(facts_of(good), None)] * 3])
    assert notice.startswith("25% of the frames are too dark")
