"""CIoU + BCE + DFL for the detector, a focal heat-map loss for the first look, and distillation."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from harrier.model.nn.head import Predictions
from harrier.model.runtime.pyramid import LARGE_PX
from harrier.model.training.assignment import CANDIDATES, assign, complete_iou
from harrier.model.training.crops import Batch, pixel_centres

BOX_GAIN, CLASS_GAIN, SIDES_GAIN = 7.5, 0.5, 1.5


def distribution_focal_loss(side_logits: Tensor, distances: Tensor) -> Tensor:
    """Cross-entropy against the two bins either side of each distance, averaged over the four sides."""
    bins = torch.arange(side_logits.shape[-1], device=distances.device)
    target = (1 - (distances.clamp(0, len(bins) - 1.01)[..., None] - bins).abs()).clamp(min=0)
    return -(target * side_logits.float().log_softmax(-1)).sum(-1).mean(-1)


def detection_loss(
    found: Predictions,
    batch: Batch,
    class_gain: float = CLASS_GAIN,
    score_power: float = 1.0,
    ground_weight: float = 1.0,
) -> Tensor:
    """The box, class and sides terms. The defaults are the papers'."""
    logits = found.class_logits.float()
    with torch.no_grad():
        slot, score = assign(logits.sigmoid(), found.xyxy(), found.centres_xy, batch.xyxy, batch.class_id, batch.used)
    score = score**score_power
    is_class = batch.class_id.gather(1, slot)[..., None] == torch.arange(logits.shape[-1], device=slot.device)
    counted = batch.care_at(found.centres_xy) | (score > 0)
    classes = cross_entropy(logits, is_class * score[..., None], reduction="none").sum(-1) * counted
    if ground_weight != 1:
        classes = classes * torch.where(batch.near_objects(found.centres_xy), 1, ground_weight)

    # Only the few positions that were assigned an object learn a box.
    weight, position = score.topk(min(score.shape[1], CANDIDATES * batch.used.shape[1]), 1, sorted=False)
    centres, strides = found.centres_xy[position], found.strides[position]
    side_logits = found.side_logits.take_along_dim(position[..., None, None], 1)
    boxed = Predictions(logits.take_along_dim(position[..., None], 1), side_logits, centres, strides)
    wanted = batch.xyxy.take_along_dim(slot.gather(1, position)[..., None], 1)
    distances = torch.cat([centres - wanted[..., :2], wanted[..., 2:] - centres], -1) / strides
    terms = [
        BOX_GAIN * (1 - complete_iou(boxed.xyxy(), wanted)) * weight,
        class_gain * classes,
        SIDES_GAIN * distribution_focal_loss(boxed.side_logits, distances) * weight,
    ]
    return torch.stack([term.sum() for term in terms]) / score.sum().clamp(min=1)


def first_look_loss(heat: Tensor, batch: Batch) -> Tensor:
    size = batch.images.shape[-1]
    cells = pixel_centres(size, heat.device, size // heat.shape[-1])
    length = (batch.xyxy[..., 2:] - batch.xyxy[..., :2]).amax(-1, keepdim=True)
    away = (cells - (batch.xyxy[:, :, None, :2] + batch.xyxy[:, :, None, 2:]) / 2).square().sum(-1)
    # Measured from the nearest cell, so that every object has a full peak.
    peaks = ((away.amin(2, keepdim=True) - away) / (2 * (3 + length / 6) ** 2)).exp() * batch.used[..., None]
    largeness = ((length - 0.7 * LARGE_PX) / (0.3 * LARGE_PX)).clamp(0, 1)
    target = torch.stack([peaks.amax(1), (peaks * largeness).amax(1)], 1)
    logits = heat.flatten(2).float()
    # A miss here is final, while a false peak only costs time.
    weight = (logits.sigmoid() - target).abs() * (1 + 3 * target) * (batch.care_at(cells)[:, None] | (target > 0.5))
    return (cross_entropy(logits, target, reduction="none") * weight).sum() / batch.used.sum().clamp(min=1)


def score_distillation_loss(found: Predictions, taught: Predictions) -> Tensor:
    """Draws each place's best score towards the teacher's. Levels are pooled: the two need not choose the same."""

    def best_by_place(predictions: Predictions) -> Tensor:
        logits = predictions.class_logits.float().transpose(1, 2)
        coarse = round((logits.shape[2] / 21) ** 0.5)  # the three levels have 16, 4 and 1 positions for each coarse one
        p2, p3, p4 = (
            level.unflatten(2, (coarse * side, coarse * side))
            for level, side in zip(logits.split([16 * coarse**2, 4 * coarse**2, coarse**2], 2), (4, 2, 1), strict=True)
        )
        fine = torch.maximum(nn.functional.max_pool2d(p2, 2), p3)
        return torch.maximum(fine, nn.functional.interpolate(p4, scale_factor=2.0))

    # Softened, so that the student also learns which kinds of ground the teacher finds doubtful.
    student, teacher = best_by_place(found) / 2, best_by_place(taught) / 2
    target = teacher.sigmoid()
    divergence = cross_entropy(student, target, reduction="none") - cross_entropy(teacher, target, reduction="none")
    return 4 * divergence.sum() / (2 * teacher).sigmoid().sum().clamp(min=1)


def hint_loss(projected: Tensor, hint: Tensor, near_objects: Tensor) -> Tensor:
    """Squared error against the teacher's standardised features, half of it spent near objects."""
    standardised = nn.functional.batch_norm(hint.float(), None, None, training=True)
    # Otherwise a few very loud places are all that is learnt.
    standardised = standardised * (standardised.square().mean(1, keepdim=True) + 1e-3).rsqrt()
    error = (projected.float() - standardised).square().mean(1).flatten(1)
    return error.mean() + (error * near_objects).sum() / near_objects.sum().clamp(min=1)
