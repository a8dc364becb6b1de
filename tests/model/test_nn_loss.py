"""Assignment and loss, against slow statements of their formulas."""

import math
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from harrier.model.nn.head import Head
from harrier.model.training.assignment import SMALLEST_REACH_PX, assign, complete_iou
from harrier.model.training.crops import CARE_STRIDE, Batch
from harrier.model.training.loss import detection_loss, distribution_focal_loss

SIZE = 32


def slow_ciou(a, b):
    (aw, ah), (bw, bh) = ((box[2] - box[0], box[3] - box[1]) for box in (a, b))
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    iou = shared / (aw * ah + bw * bh - shared)
    apart = math.dist((a[0] + aw / 2, a[1] + ah / 2), (b[0] + bw / 2, b[1] + bh / 2))
    diagonal = math.dist((min(a[0], b[0]), min(a[1], b[1])), (max(a[2], b[2]), max(a[3], b[3])))
    v = 4 / math.pi**2 * (math.atan(aw / ah) - math.atan(bw / bh)) ** 2
    return iou - (apart / diagonal) ** 2 - (v * v / (1 - iou + v) if v else 0)


def slow_dfl(logits, distance):
    distance = min(max(distance, 0), len(logits) - 1.01)
    low, log_p = int(distance), logits.log_softmax(0).tolist()
    return -(low + 1 - distance) * log_p[low] - (distance - low) * log_p[low + 1]


def slow_assign(scores, found, centres, objects):
    """Maps each position that learns an object to that object's slot and its target score."""
    claims = {}
    for slot, (box, class_id) in objects.items():
        candidates = []
        for position, centre in enumerate(centres):
            sides = ((box[0], box[2], centre[0]), (box[1], box[3], centre[1]))
            if all(abs(at - (low + high) / 2) < max((high - low) / 2, SMALLEST_REACH_PX) for low, high, at in sides):
                overlap = max(0.01, slow_ciou(box, found[position]))
                candidates.append((scores[position][class_id] ** 0.5 * overlap**6, overlap, position))
        for alignment, overlap, position in sorted(candidates, reverse=True)[:10]:
            if overlap > claims.get(position, (0,))[0]:
                claims[position] = (overlap, alignment, slot)
    targets = {}
    for position, (_, alignment, slot) in claims.items():
        overlaps, alignments, _ = zip(*(claim for claim in claims.values() if claim[2] == slot), strict=True)
        targets[position] = (slot, alignment / max(alignments) * max(overlaps))
    return targets


def scene(seed):
    torch.manual_seed(seed)
    with torch.no_grad():
        found = Head((8, 8), (4, 8), classes=3)(
            [torch.randn(2, 8, SIZE // stride, SIZE // stride) for stride in (4, 8)]
        )
    corners = 16 * torch.rand(2, 5, 2)
    batch = Batch(
        images=torch.zeros(2, 3, SIZE, SIZE),
        xyxy=torch.cat([corners, corners + 2 + 14 * torch.rand(2, 5, 2)], -1),
        class_id=torch.randint(3, (2, 5)),
        used=torch.rand(2, 5) < 0.8,
        care=torch.rand(2, SIZE // CARE_STRIDE, SIZE // CARE_STRIDE) < 0.7,
    )
    return found._replace(class_logits=torch.randn_like(found.class_logits)), batch


def slow_targets(found, batch, image):
    objects = {
        slot: (batch.xyxy[image, slot].tolist(), int(batch.class_id[image, slot]))
        for slot in batch.used[image].nonzero().flatten().tolist()
    }
    scores, boxes = found.class_logits[image].sigmoid().tolist(), found.xyxy()[image].tolist()
    return slow_assign(scores, boxes, found.centres_xy.tolist(), objects)


boxes = st.builds(lambda x, y, w, h: [x, y, x + w, y + h], *[st.floats(0, 50)] * 2, *[st.floats(1, 50)] * 2)


@given(boxes, boxes)
def test_complete_iou(a, b):
    assert float(complete_iou(torch.tensor(a), torch.tensor(b))) == pytest.approx(slow_ciou(a, b), abs=1e-4)


@given(st.lists(st.floats(-2, 20), min_size=4, max_size=4))
def test_distribution_focal_loss(distances):
    logits = torch.randn(4, 16, generator=torch.Generator().manual_seed(0))
    expected = sum(map(slow_dfl, logits, distances)) / 4
    assert float(distribution_focal_loss(logits, torch.tensor(distances))) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_assignment(seed):
    found, batch = scene(seed)
    slot, score = assign(
        found.class_logits.sigmoid(), found.xyxy(), found.centres_xy, batch.xyxy, batch.class_id, batch.used
    )
    for image in range(2):
        expected = slow_targets(found, batch, image)
        assert score[image].nonzero().flatten().tolist() == sorted(expected)
        for position, target in expected.items():
            assert (int(slot[image, position]), float(score[image, position])) == pytest.approx(target, rel=1e-3)


@pytest.mark.parametrize(("seed", "empty", "ground_weight"), [(0, False, 1), (1, False, 8), (2, True, 1)])
def test_detection_loss(seed, empty, ground_weight):
    found, batch = scene(seed)
    if empty:
        batch = replace(batch, used=torch.zeros_like(batch.used), xyxy=torch.zeros_like(batch.xyxy))
    box_term = class_term = sides_term = total = 0.0
    for image in range(2):
        targets = slow_targets(found, batch, image)
        for position, (x, y) in enumerate(found.centres_xy.tolist()):
            wanted = [0.0, 0.0, 0.0]
            if position in targets:
                slot, score = targets[position]
                wanted[batch.class_id[image, slot]] = score
                box = batch.xyxy[image, slot].tolist()
                sides = [
                    side / float(found.strides[position]) for side in (x - box[0], y - box[1], box[2] - x, box[3] - y)
                ]
                box_term += score * (1 - slow_ciou(found.xyxy()[image, position].tolist(), box))
                sides_term += score * sum(map(slow_dfl, found.side_logits[image, position], sides)) / 4
                total += score
            elif not batch.care[image, int(y / CARE_STRIDE), int(x / CARE_STRIDE)]:
                continue
            boxes = batch.xyxy[image, batch.used[image]].tolist()
            near = any(left - 6 < x < right + 6 and top - 6 < y < bottom + 6 for left, top, right, bottom in boxes)
            weight = 1 if near else ground_weight
            for p, target in zip(found.class_logits[image, position].sigmoid().tolist(), wanted, strict=True):
                class_term -= weight * (target * math.log(p) + (1 - target) * math.log(1 - p))
    expected = [term / max(total, 1) for term in (7.5 * box_term, 0.5 * class_term, 1.5 * sides_term)]
    assert detection_loss(found, batch, ground_weight=ground_weight).tolist() == pytest.approx(expected, rel=1e-3)
