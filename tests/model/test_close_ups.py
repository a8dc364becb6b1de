"""What the second look's teacher is trained on."""

import pytest
import torch

from harrier.model.nn.head import Predictions
from harrier.model.training.close_ups import VIEWS, choose_candidates, close_ups
from harrier.model.training.crops import CARE_STRIDE, Batch, box_mask
from harrier.model.training.degrade import hide_ends

CROP_PX = 64


def white_boxes(seed, shortest, longest, count=64):
    """One in each black crop, standing or lying."""
    torch.manual_seed(seed)
    length = torch.randint(shortest, longest + 1, (count, 1))
    sides = torch.where(torch.rand(count, 1) < 0.5, torch.tensor([0.4, 1]), torch.tensor([1, 0.4])) * length
    corner = (torch.rand(count, 2) * (CROP_PX - sides)).floor()
    xyxy, used = torch.cat([corner, corner + sides.round()], 1)[:, None], torch.ones(count, 1, dtype=torch.bool)
    images = box_mask(xyxy + torch.tensor([2, 2, -2, -2]), used, CROP_PX, 1)[:, None].repeat(1, 3, 1, 1).float()
    care = torch.ones(count, CROP_PX // CARE_STRIDE, CROP_PX // CARE_STRIDE, dtype=torch.bool)
    return Batch(images, xyxy, torch.zeros(count, 1, dtype=torch.int64), used, care)


def bright_boxes(images):
    bright = images[:, 0] > 0.5
    spans = torch.stack([bright.any(1), bright.any(2)], 1).float()
    return torch.cat([spans.argmax(-1), images.shape[-1] - spans.flip(-1).argmax(-1)], 1).float()


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.side_px)
@pytest.mark.parametrize("seed", range(3))
def test_a_close_up_holds_its_object_and_its_label_on_end_at_the_second_looks_size(view, seed):
    batch = white_boxes(seed, 18, 30)
    crops = torch.randperm(len(batch.images))
    shown = close_ups(batch, crops, batch.xyxy[crops, 0], view)
    assert shown.images.shape[-1] == view.side_px
    assert shown.used.all()
    torch.testing.assert_close(shown.xyxy[:, 0], bright_boxes(shown.images), atol=1, rtol=0)
    heights = shown.xyxy[..., 3] - shown.xyxy[..., 1]
    assert ((heights / view.person_px - 1).abs() < 0.2).all()


def test_candidates_come_from_what_scores_and_never_from_an_ignore_region():
    batch = white_boxes(0, 18, 30, count=8)
    batch.care[:, 0, 0] = False
    centres = torch.tensor([[2.0, 2], [30, 30], [50, 50]])
    found = Predictions(torch.zeros(8, 3, 1), torch.zeros(8, 3, 4, 8), centres, torch.full((3, 1), 4.0))
    score = torch.tensor([[0.9, 0, 0], [0.9, 0, 0.3]]).repeat(4, 1)
    crops, xyxy = choose_candidates(batch, found, score)
    assert sorted(crops.tolist()) == [1, 3, 5, 7]
    torch.testing.assert_close(xyxy.view(-1, 2, 2).mean(1), torch.full((4, 2), 50.0))


@pytest.mark.parametrize("seed", range(3))
def test_a_hidden_end_leaves_a_box_round_what_shows(seed):
    whole = white_boxes(seed, 20, 26)
    hidden = hide_ends(whole, 1.0)
    before, after = ((each.xyxy[..., 2:] - each.xyxy[..., :2]).prod(-1) for each in (whole, hidden))
    assert ((after / before - 0.575).abs() < 0.13).all()
    assert (hidden.xyxy[:, 0] - bright_boxes(hidden.images)).abs().amax(1).median() < 3


def test_a_tiny_object_is_never_hidden():
    whole = white_boxes(0, 8, 16)
    hidden = hide_ends(whole, 1.0)
    assert torch.equal(hidden.images, whole.images)
    assert torch.equal(hidden.xyxy, whole.xyxy)
