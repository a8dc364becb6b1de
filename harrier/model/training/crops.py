"""Chooses where crops come from, and cuts them with their labels at any rotation and scale."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from harrier.model.training.assignment import inside
from harrier.model.training.draws import Draws
from harrier.model.training.pool import ImagePool
from harrier.model.training.recipe import Recipe

CARE_STRIDE = 4
MINED_SLOTS = 8192
PIXELS_PER_SLOT = 900


@dataclass
class Batch:
    images: Tensor  # [batch, 3, size, size], RGB in 0..1
    xyxy: Tensor  # [batch, slot, 4]
    class_id: Tensor  # [batch, slot]
    used: Tensor  # [batch, slot]: which slots hold an object
    care: Tensor  # [batch, size / CARE_STRIDE, size / CARE_STRIDE]: False where a detection is no false alarm

    def care_at(self, xy: Tensor) -> Tensor:
        cell = (xy / CARE_STRIDE).long()
        return self.care[:, cell[:, 1], cell[:, 0]]

    def near_objects(self, xy: Tensor) -> Tensor:
        widened = torch.cat([self.xyxy[..., :2] - 6, self.xyxy[..., 2:] + 6], -1)
        return (inside(xy, widened) & self.used[..., None]).any(1)

    def on_bare_ground(self, xy: Tensor) -> Tensor:
        """Where an alarm is a false one."""
        return self.care_at(xy) & ~self.near_objects(xy)


@dataclass
class Views:
    image: Tensor
    centre_xy: Tensor
    zoom: Tensor
    turn: Tensor  # [batch, 2, 2], orthogonal: crop axes to source axes
    mined: Tensor  # which are of remembered false alarms

    def to_source(self, offsets_xy: Tensor) -> Tensor:
        """[batch, point, 2] offsets from the crop's centre, to source pixels."""
        return self.centre_xy[:, None] + transform(self.turn, offsets_xy) / self.zoom[:, None, None]


def transform(matrices: Tensor, xy: Tensor) -> Tensor:
    # Not a matrix product, which a GPU may round to a pixel or worse.
    return matrices[:, None, :, 0] * xy[..., :1] + matrices[:, None, :, 1] * xy[..., 1:]


def pixel_centres(size: int, device: torch.device, stride: int = 1) -> Tensor:
    steps = torch.arange(stride / 2, size, stride, device=device)
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1)


def rotation(angle: Tensor, mirror: Tensor) -> Tensor:
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([cos * mirror, -sin, sin * mirror, cos], -1).unflatten(-1, (2, 2))


class Cropper:
    def __init__(self, pool: ImagePool, recipe: Recipe) -> None:
        self.pool, self.recipe, self.device = pool, recipe, pool.pixels.device
        self.has_objects = bool(pool.object_weight.any())
        favoured = pool.terrain if pool.terrain.any() else ~pool.terrain
        self.mining_weight = torch.where(favoured, 1.0, 0.5)
        area = pool.size_wh.prod(1).sqrt() if not recipe.whole_images else torch.ones_like(pool.size_wh[:, 0])
        self.background_weight = 0.75 * area * favoured / (area * favoured).sum() + 0.25 * area / area.sum()
        self.mined = torch.zeros(MINED_SLOTS, 5, device=self.device)  # image, x, y, zoom, score

    def choose(self, count: int, size: int) -> Views:
        pool, recipe, draw = self.pool, self.recipe, Draws(self.device, count)
        image = draw.index(self.background_weight)
        centre = Draws(self.device, count, 2).uniform(0.02, 0.98) * pool.size_wh[image]
        zoom = draw.log_uniform(0.45, 2.4)
        kind = draw.uniform()
        off_centre = Draws(self.device, count, 2).uniform(-0.4, 0.4) * size

        chosen = draw.index(pool.object_weight.flatten())
        box = pool.xyxy.flatten(0, 1)[chosen]
        on_object = (kind < recipe.object_share) & self.has_objects
        object_zoom = draw.log_uniform(*recipe.object_px) / (box[:, 2:] - box[:, :2]).amax(1).clamp(min=1)
        zoom = torch.where(on_object, object_zoom.clamp(0.2, 2.2), zoom)
        zoom = torch.where(draw.chance(recipe.native_share), draw.log_uniform(0.8, 1.25), zoom)
        image = torch.where(on_object, chosen // pool.xyxy.shape[1], image)
        centre = torch.where(on_object[:, None], (box[:, :2] + box[:, 2:]) / 2 + off_centre / zoom[:, None], centre)

        mined = self.mined[draw.index(self.mined[:, 4])]
        on_mined = (kind > 1 - recipe.mined_share) & (mined[:, 4] > 0)
        zoom = torch.where(on_mined, (mined[:, 3] * draw.log_uniform(0.8, 1.25)).clamp(0.25, 2.5), zoom)
        image = torch.where(on_mined, mined[:, 0].long(), image)
        centre = torch.where(on_mined[:, None], mined[:, 1:3] + 0.6 * off_centre / zoom[:, None], centre)

        angle = draw.sometimes(recipe.turned_share, draw.uniform(-math.pi, math.pi))
        if recipe.whole_images:
            zoom = draw.uniform(0.5, 1.5) * 2 * size / pool.size_wh[image].amax(1)
        # Resampling softens a picture, so some crops keep the camera's own pixels.
        untouched = ((zoom - 1).abs() < 0.08) & (not recipe.whole_images)
        angle = torch.where(untouched, (angle / (math.pi / 2)).round() * (math.pi / 2), angle)
        return Views(image, centre.round(), torch.where(untouched, 1.0, zoom), rotation(angle, draw.sign()), on_mined)

    def cut(self, views: Views, size: int) -> Batch:
        pool = self.pool
        xy = views.to_source(pixel_centres(size, self.device)[None] - size / 2).unflatten(1, (size, size))
        rgba = pool.sample(views.image, xy, views.zoom)

        boxes, zoom, back = pool.xyxy[views.image], views.zoom[:, None, None], views.turn.transpose(1, 2)
        centres = transform(back, (boxes[..., :2] + boxes[..., 2:]) / 2 - views.centre_xy[:, None]) * zoom + size / 2
        # A person fills the ellipse in their box, not its corners.
        halves = transform(back.square(), ((boxes[..., 2:] - boxes[..., :2]) / 2).square()).sqrt() * zoom
        xyxy = torch.cat([centres - halves, centres + halves], -1)
        care = rgba[:, 3, 2::CARE_STRIDE, 2::CARE_STRIDE] > 0.5
        return label_crops(rgba[:, :3], xyxy, pool.class_id[views.image], care, 2 if self.recipe.whole_images else 5)

    def remember(self, views: Views, offset_xy: Tensor, score: Tensor) -> None:
        """Hard-negative mining: keeps each crop's worst false alarm, which fades unless it is found again."""
        source_xy = views.to_source(offset_xy[:, None])[:, 0]
        score = score * self.mining_weight[views.image]
        found = torch.cat([views.image[:, None], source_xy, views.zoom[:, None], score[:, None]], 1)
        first = torch.randint(MINED_SLOTS, (1,), device=self.device)
        slots = (first + torch.arange(len(found), device=self.device)) % MINED_SLOTS
        self.mined[:, 4] *= 0.998
        self.mined.index_copy_(0, slots, torch.where(found[:, 4:] > self.mined[slots, 4:], found, self.mined[slots]))

    def hardest(self, count: int, size: int) -> Tensor:
        """Crops of the worst false alarms that mining holds."""
        mined = self.mined[self.mined[:, 4].topk(count).indices]
        upright = torch.eye(2, device=self.device).expand(count, 2, 2)
        return self.cut(
            Views(mined[:, 0].long(), mined[:, 1:3], mined[:, 3].clamp(min=0.2), upright, mined[:, 4] > 0), size
        ).images


def label_crops(images: Tensor, whole_xyxy: Tensor, class_id: Tensor, care: Tensor, smallest_px: int = 5) -> Batch:
    """Objects that are mostly cut off, or too small, are neither learnt nor counted as ground."""
    size, sides = images.shape[-1], whole_xyxy[..., 2:] - whole_xyxy[..., :2]
    xyxy = whole_xyxy.clamp(0, size)
    visible = (xyxy[..., 2:] - xyxy[..., :2]).prod(-1) / sides.prod(-1).clamp(min=1e-6)
    learnable = (visible > 0.45) & (sides.amax(-1) >= smallest_px)

    slots = min(xyxy.shape[1], max(12, size**2 // PIXELS_PER_SLOT))
    kept = learnable.float().topk(slots, 1).indices
    used = learnable.gather(1, kept)
    left_out = (visible > 0) & ~torch.zeros_like(learnable).scatter(1, kept, used)
    kept_xyxy = xyxy.gather(1, kept[..., None].expand(-1, -1, 4))
    return Batch(images, kept_xyxy, class_id.gather(1, kept), used, care & ~box_mask(xyxy, left_out, size, CARE_STRIDE))


def box_mask(xyxy: Tensor, chosen: Tensor, size: int, stride: int) -> Tensor:
    """[batch, row, column]: the cells in, or within 2 px of, the chosen boxes."""
    cells = torch.arange(stride / 2, size, stride, device=xyxy.device)
    spans = ((cells > xyxy[..., :2, None] - 2) & (cells < xyxy[..., 2:, None] + 2) & chosen[..., None, None]).float()
    return spans[:, :, 1].transpose(1, 2) @ spans[:, :, 0] > 0


def mosaic(batch: Batch, side: int) -> Batch:
    """Each run of `side`² crops as one picture, row by row."""

    def tiled(maps: Tensor) -> Tensor:
        cells = maps.unflatten(0, (-1, side, side))
        return cells.movedim(1, -3).movedim(1, -2).flatten(-2).flatten(-3, -2)

    def joined(slots: Tensor) -> Tensor:
        return slots.unflatten(0, (-1, side**2)).flatten(1, 2)

    size = batch.images.shape[-1]
    corners = (pixel_centres(side, batch.xyxy.device) - 0.5).repeat(len(batch.xyxy) // side**2, 2) * size
    xyxy, class_id, used = joined(batch.xyxy + corners[:, None]), joined(batch.class_id), joined(batch.used)
    # A captured CUDA graph needs fixed shapes; on a CPU, empty slots would be most of the work.
    needed = used.shape[1] if used.is_cuda else max(1, int(used.sum(1).max()))
    kept = used.float().topk(min(needed, (side * size) ** 2 // PIXELS_PER_SLOT), 1).indices
    xyxy = xyxy.gather(1, kept[..., None].expand(-1, -1, 4))
    return Batch(tiled(batch.images), xyxy, class_id.gather(1, kept), used.gather(1, kept), tiled(batch.care))
