import re
from dataclasses import replace

import numpy as np
import pytest

from harrier.app.geo.corrections import Corrections
from harrier.app.geo.view import View
from harrier.app.pipeline.photo_heading import compass_of_photos, thumbnail_of
from harrier.app.pipeline.scan import Scan, find_footage
from tests.pipeline.aircraft import SIZE, photograph, pose_over
from tests.pipeline.painted import FigureDetector, facts_of


def compass(pictures, poses):
    frames = [replace(facts_of(picture), thumbnail=thumbnail_of(picture)) for picture in pictures]
    return compass_of_photos(list(zip(frames, poses, strict=True)), lambda each: (each[0], View(each[1], SIZE)))


def flown(pitch=-90.0, step_px=120):
    return [pose_over(600 + step_px * n, 800, yaw=10.0 * n, pitch=pitch) for n in range(6)]


@pytest.mark.parametrize("pitch", [-90.0, -60.0])
@pytest.mark.parametrize("error", [0, 20, -170])
def test_overlapping_photos_give_back_the_compass_error(ground, pitch, error):
    poses = flown(pitch)
    found = compass([photograph(ground, pose) for pose in poses], [replace(p, yaw=p.yaw - error) for p in poses])
    assert found == pytest.approx((error, 0), abs=1.5)


def test_a_compass_that_changes_between_strips_widens_the_radius(ground):
    poses = flown()
    recorded = [replace(pose, yaw=pose.yaw + (20 if n < 3 else -20)) for n, pose in enumerate(poses)]
    heeded, _ = compass([photograph(ground, pose) for pose in poses], recorded).heeded(Corrections())
    assert (heeded.heading_offset, heeded.heading_doubt) == (0, pytest.approx(20, abs=2))


def test_photos_that_show_no_motion_say_nothing(ground):
    hovering, poses = flown(step_px=5), flown()
    assert compass([photograph(ground, pose) for pose in hovering], hovering) is None
    apart = [ground[270 * (n % 2) :, 480 * (n // 2) :][:270, :480] for n in range(6)]
    assert compass(apart, poses) is None
    assert compass(apart[:1] * 6, [replace(pose, yaw=0.0) for pose in poses]) is None
    assert compass([np.zeros((270, 480, 3), np.uint8)] * 6, poses) is None
    assert compass(apart[:1], poses[:1]) is None


@pytest.mark.parametrize("folder", ["overlap_nadir_brighton", "overlap_oblique_rtk_tuniu"])
@pytest.mark.parametrize("error", [0, 20, -20])
def test_a_scan_corrects_real_photos_only_if_their_compass_is_out(decoders, shared_data, tmp_path, folder, error):
    def turned(tag):
        yaw = float(tag[2]) + error
        return tag[1] + f"{yaw:+.{len(tag[2])}f}".encode()[: len(tag[2])]

    for photo in (shared_data / "drone/photos" / folder).glob("*.[jJ][pP][gG]"):
        data = re.sub(rb'((?:Gimbal|Flight)YawDegree(?:="|>))([-+.\d]+)', turned, photo.read_bytes())
        (tmp_path / photo.name).write_bytes(data)
    *_, last = Scan(decoders, FigureDetector()).run(find_footage([tmp_path]))
    assert last.corrections.heading_offset == (pytest.approx(-error, abs=4) if error else 0)
    assert any("compass" in note for note in last.notes) == bool(error)
    view = last.shots[0][1]
    assert ("heading from motion" in view.locate(np.divide(view.camera.size_wh, 2))[0].basis) == bool(error)
