"""What light, weather, optics, codecs and on-screen displays do to a picture."""

import dataclasses
import math
import string

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from harrier.model.training.crops import Batch, box_mask, pixel_centres, rotation, transform
from harrier.model.training.draws import Draws
from harrier.model.training.recipe import Recipe

BLUR_KERNEL = 7
SHORTEST_HIDDEN_PX = 18  # half of anything shorter is a speck
TEXT_SHEET = 1536
TEXT_SHARE = {"visible": 0.06, "thermal": 0.8}  # in thermal, a small white letter is much like a person


def recolour(rgb: Tensor, hue: Tensor, saturation: Tensor) -> Tensor:
    """Turns colours about the grey axis by `hue` radians, and scales their distance from it."""
    grey = rgb.mean(1, keepdim=True)
    sideways = (rgb.roll(1, 1) - rgb.roll(-1, 1)) / math.sqrt(3)
    return grey + saturation * ((rgb - grey) * hue.cos() + sideways * hue.sin())


def blotches(count: int, size: int, grain: int, share: Tensor) -> Tensor:
    """Soft masks, like leaves, that cover roughly `share` of each picture."""
    coarse = torch.rand(count, 1, size // grain, size // grain, device=share.device)
    noise = nn.functional.interpolate(coarse, (size, size), mode="bilinear")
    return ((share - noise) * 12).clamp(0, 1)


def hide_ends(batch: Batch, share: float) -> Batch:
    """Draws nearby ground, with a ragged edge, over one end of some objects. Their boxes shrink to what shows."""
    count, _, size, _ = batch.images.shape
    draw, sides = Draws(batch.xyxy.device, *batch.used.shape, 1), batch.xyxy[..., 2:] - batch.xyxy[..., :2]
    length = sides.amax(-1, keepdim=True)
    chosen = draw.chance(share) & batch.used[..., None] & (length >= SHORTEST_HIDDEN_PX)
    lengthwise = nn.functional.one_hot(sides.argmax(-1), 2) * chosen
    from_start, hidden = draw.chance(0.5), draw.uniform(0.3, 0.55)
    inwards = torch.cat([lengthwise * from_start, -lengthwise * ~from_start], -1) * length
    mask = box_mask(batch.xyxy - inwards.roll(2, -1) * (1 - hidden), chosen[..., 0], size, 1)
    soft = nn.functional.avg_pool2d(mask[:, None].float(), 5, 1, 2)
    cover = blotches(count, size, 4, 1.2 * soft)
    images = batch.images.lerp(batch.images.roll((size // 2, size // 2), (2, 3)), cover)
    return dataclasses.replace(batch, images=images, xyxy=batch.xyxy + inwards * hidden)


def text_sheet(seed: int) -> Tensor:
    """Scattered read-outs and reticle marks: [outline, ink] masks."""
    random, sheet = np.random.default_rng(seed), np.zeros((2, TEXT_SHEET, TEXT_SHEET), np.uint8)
    letters = list(string.ascii_letters + string.ascii_uppercase + string.digits * 4 + "+:.-/%|[]  ")
    for _ in range(700):
        text = "".join(random.choice(letters, random.choice([1, 1, 1, 2, 3, 5, 8, 12])))
        place, font, scale = (
            random.integers(0, TEXT_SHEET, 2).tolist(),
            int(random.integers(4)),
            0.3 * 4 ** random.random(),
        )
        weight = int(random.integers(1, 3))
        cv2.putText(sheet[1], text, place, font, scale, (255,), weight, cv2.LINE_AA)
        if random.random() < 0.2:
            cv2.drawMarker(
                sheet[1], random.integers(0, TEXT_SHEET, 2).tolist(), (255,), int(random.integers(7)), 20, weight
            )
    sheet[0] = cv2.dilate(sheet[1], np.ones((3, 3), np.uint8))
    return torch.from_numpy(sheet) / 255


class Degrader:
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        self.recipe, self.device = recipe, device
        self.text = text_sheet(recipe.seed).to(device)
        order = torch.arange(8, device=device)
        cosines = torch.cos(math.pi * order[:, None] * (order + 0.5) / 8)
        cosines /= cosines.norm(dim=1, keepdim=True)
        self.dct = torch.kron(cosines, cosines)
        self.coarseness = (1 + 0.6 * (order[:, None] + order)).flatten()

    def degrade(self, batch: Batch) -> Tensor:
        often, images = self.recipe.degradation, batch.images
        draw = Draws(self.device, len(images), 1, 1, 1)
        if often:
            images = self._cover(batch, draw)
        images = self._expose(images, draw)
        if self.recipe.inverted_share:
            images = torch.where(draw.chance(self.recipe.inverted_share), 1 - images, images)
        if often:
            images = self._blur_or_sharpen(images)
            noise = torch.randn_like(images[:, :1] if self.recipe.sensor == "thermal" else images)
            images = images + noise * draw.sometimes(0.2 * often, draw.uniform(0, 0.03))
            images = self._overlay_text(images, draw)
            images = torch.where(draw.chance(0.3 * often), self._compress(images, draw), images)
        return images.clamp(0, 1)

    def _cover(self, batch: Batch, draw: Draws) -> Tensor:
        """Partly hides a crop behind the ground of its neighbour, where that holds no object."""
        count, _, size, _ = batch.images.shape
        empty = (~batch.used.any(1) & batch.care.flatten(1).all(1)).roll(1).view(-1, 1, 1, 1)
        share = draw.sometimes(0.12 * self.recipe.degradation, draw.uniform(0.15, 0.35)) * empty
        return batch.images.lerp(batch.images.roll(1, 0), blotches(count, size, 4, share))

    def _expose(self, images: Tensor, draw: Draws) -> Tensor:
        often = self.recipe.degradation
        if self.recipe.sensor == "visible":
            images = recolour(images, draw.uniform(-0.25, 0.25), draw.log_uniform(0.6, 1.5))
            images = images * Draws(self.device, len(images), 3, 1, 1).log_uniform(0.9, 1.1)
        images = (images * draw.log_uniform(0.7, 1.4)).clamp(1e-4, 1) ** draw.log_uniform(0.75, 1.33)
        dusk, haze = draw.sometimes(0.08 * often, draw.uniform(0.3, 0.7), 1), draw.uniform(0.1, 0.55)
        images = images.lerp(draw.uniform(0.4, 0.85), draw.sometimes(0.2 * often, haze)) * dusk
        return self._tint(images, draw) if often and self.recipe.sensor == "visible" else images

    def _tint(self, images: Tensor, draw: Draws) -> Tensor:
        """Blue shadows, stained rock and colour fringes. Without them, any faint odd hue is taken for clothing."""
        count, _, size, _ = images.shape
        grey, often = images.mean(1, keepdim=True), self.recipe.degradation
        toning = Draws(self.device, count, 3, 1, 1).uniform(-0.15, 0.15) * draw.chance(0.6 * often)
        images = images + toning * (grey - grey.mean((2, 3), keepdim=True))
        for grain in (8, 32):
            stains = torch.randn(count, 3, size // grain, size // grain, device=self.device)
            stains = nn.functional.interpolate(stains - stains.mean(1, keepdim=True), (size, size), mode="bilinear")
            images = images + stains * (grey + 0.08) * draw.sometimes(0.45 * often, draw.uniform(0, 0.065))
        fringe = Draws(self.device, count, 3, 1, 1).uniform(-0.3, 0.3) * draw.chance(0.25 * often)
        return images + fringe * (images.roll(1, 3) - images.roll(-1, 3))

    def _blur_or_sharpen(self, images: Tensor) -> Tensor:
        count, often = len(images), self.recipe.degradation
        draw = Draws(self.device, count)
        taps = pixel_centres(BLUR_KERNEL, self.device)[None] - BLUR_KERNEL / 2
        spread = torch.stack([draw.uniform(0.4, 1.6), draw.uniform(0.4, 0.9)], 1)[:, None]
        along = transform(rotation(draw.uniform(0, math.pi), draw.sign()), taps) / spread
        kernels = (-along.square().sum(-1) / 2).softmax(1).view(count, 1, BLUR_KERNEL, BLUR_KERNEL)
        padded = nn.functional.pad(images, [BLUR_KERNEL // 2] * 4, mode="replicate")
        blurred = nn.functional.conv2d(padded.transpose(0, 1).contiguous(), kernels, groups=count).transpose(0, 1)
        amount = torch.where(draw.chance(0.18 * often), 1.0, draw.sometimes(0.35 * often, draw.uniform(-1.3, 0)))
        return images.lerp(blurred, amount.view(-1, 1, 1, 1))

    def _overlay_text(self, images: Tensor, draw: Draws) -> Tensor:
        count, _, size, _ = images.shape
        start = torch.randint(TEXT_SHEET, (2, count, 1), device=self.device)
        rows, columns = (start + torch.arange(size, device=self.device)) % TEXT_SHEET
        outline, ink = self.text[:, rows[:, :, None], columns[:, None, :], None].movedim(-1, 2)
        shown = draw.chance(TEXT_SHARE[self.recipe.sensor] * self.recipe.degradation)
        colour = torch.where(draw.chance(0.7), 1.0, Draws(self.device, count, 3, 1, 1).uniform().round())
        if self.recipe.sensor == "thermal":
            colour = colour[:, :1]
        outlined = images.lerp(1 - colour.amax(1, keepdim=True), outline * (shown & draw.chance(0.35)))
        return outlined.lerp(colour, ink * shown * draw.uniform(0.7, 1.3).clamp(max=1))

    def _compress(self, images: Tensor, draw: Draws) -> Tensor:
        """Halves the resolution of colour and rounds 8×8 cosine coefficients, as JPEG and video codecs do."""
        grey = images.mean(1, keepdim=True)
        colour = nn.functional.interpolate(
            nn.functional.avg_pool2d(images - grey, 2), scale_factor=2.0, mode="bilinear"
        )
        blocks = nn.functional.pixel_unshuffle(grey, 8).movedim(1, -1)
        step = self.coarseness * draw.log_uniform(0.008, 0.05)
        rounded = ((blocks @ self.dct.T / step).round() * step) @ self.dct
        return nn.functional.pixel_shuffle(rounded.movedim(-1, 1), 8) + colour
