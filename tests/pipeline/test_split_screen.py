import cv2
import numpy as np
import pytest

from harrier.app.pipeline.analysis import analyse
from harrier.app.pipeline.decode.media import Moment
from harrier.app.pipeline.facts import AnalysedFrame
from harrier.app.pipeline.notices import notices
from harrier.app.pipeline.placing import view_of
from harrier.app.sources.marks import marked_frame
from harrier.model.runtime.detector import Detector
from tests.pipeline.aircraft import pose_over


@pytest.fixture(scope="module")
def detector():
    return Detector(threads=1)


def with_grey(ground, where):
    picture = (ground[:360, :640] * (0.6, 1.0, 0.8)).astype(np.uint8)
    picture[where] = picture[where][..., 1:2]
    return cv2.imdecode(cv2.imencode(".jpg", picture)[1], cv2.IMREAD_COLOR)


@pytest.mark.parametrize("pane", [np.s_[:, 320:], np.s_[20:170, 430:620]])
def test_a_split_screen_is_only_seen_from_here(ground, detector, pane):
    pixels = with_grey(ground, pane)
    frame = AnalysedFrame.from_json(analyse(pixels, Moment(), detector).frame.to_json())
    view = view_of(pose_over(0, 0), frame)
    assert "split screen" in view.locate((480, 100))[0].reason
    assert view.pose.lat
    assert view.footprint() is None
    assert "split screen" in notices([(frame, view)])[0]
    assert view_of(pose_over(0, 0), marked_frame(pixels, None, (9, 9, 9, 9), frame, 1).facts).lacks


def test_a_snowfield_is_no_split_screen(ground, detector):
    y, x = np.mgrid[:360, :640]
    pixels = with_grey(ground, y > 150 + 15 * np.sin(x / 60))
    assert detector.detect(pixels).inset
    assert not view_of(pose_over(0, 0), analyse(pixels, Moment(), detector).frame).lacks
