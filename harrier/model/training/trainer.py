"""One training step, from cutting crops to averaging weights. On a GPU it is replayed as one CUDA graph."""

import copy
import dataclasses
from typing import Any

import torch
from torch import Tensor, nn

from harrier.model.nn.blocks import Conv
from harrier.model.nn.teacher import Teacher
from harrier.model.runtime.windows import HEAT_STRIDE
from harrier.model.training import loss
from harrier.model.training.checkpoint import Checkpoint
from harrier.model.training.crops import Batch, Cropper, Views, mosaic, pixel_centres
from harrier.model.training.cutouts import Cutout
from harrier.model.training.degrade import Degrader, hide_ends
from harrier.model.training.draws import Draws
from harrier.model.training.optimisers import build_optimisers, set_rates
from harrier.model.training.paste import Paster
from harrier.model.training.pool import ImagePool

STEPS_BEFORE_CAPTURE = 2  # cuDNN picks its kernels and the optimisers make their state
HINT_STRIDE = 8
SHEET_CROP_PX, SHEET_SIDE = 96, 3  # teaches the detector to read the first look's sheets of windows
SETTLING_FROM = 0.88


class Trainer:
    def __init__(self, start: Checkpoint, cutouts: list[Cutout], teacher: Teacher | None, device: torch.device) -> None:
        self.averaged, self.recipe, self.device = start, start.recipe, device
        self.live = copy.deepcopy(start.networks).train()
        self.teacher = teacher
        if teacher:
            with torch.no_grad():
                level = start.network.eval().features(torch.zeros(1, 3, 64, 64))[1]
            self.live["hint"] = nn.Sequential(Conv(level.shape[1], 192), nn.Conv2d(192, Teacher.HINT_CHANNELS, 1))
        for module in filter(None, (self.live, start.networks, teacher)):
            module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimisers = build_optimisers(self.live, self.recipe, device)
        self.paster = Paster(cutouts, self.recipe, device) if cutouts else None
        self.degrader = Degrader(self.recipe, device)
        self.averaging_rate = torch.ones((), device=device)
        self.losses = torch.zeros(6, device=device)  # box, class, sides, first look, teacher's scores and features
        if start.resume:
            self.live.load_state_dict(start.resume["live"])
            for optimiser, state in zip(self.optimisers, start.resume["optimisers"], strict=True):
                rates = [group["lr"] for group in optimiser.param_groups]
                optimiser.load_state_dict(state)
                for group, rate in zip(optimiser.param_groups, rates, strict=True):
                    group["lr"], group["capturable"] = rate, device.type == "cuda"

    def use(self, pool: ImagePool) -> None:
        self.cropper = Cropper(pool, self.recipe)
        self._forget_graphs()

    def _forget_graphs(self) -> None:
        self.graphs: dict[int, torch.cuda.CUDAGraph] = {}
        self.eager_steps = dict.fromkeys(self.recipe.crop_sizes, 0)

    def checkpoint(self) -> Checkpoint:
        states: list[dict[str, Any]] = [optimiser.state_dict() for optimiser in self.optimisers]
        return dataclasses.replace(self.averaged, resume={"live": self.live.state_dict(), "optimisers": states})

    def step(self, progress: float) -> None:
        """`progress` runs from 0 to 1 over the whole schedule."""
        size = self.recipe.crop_sizes[self.averaged.step % len(self.recipe.crop_sizes)]
        self.averaged.step += 1
        if progress > SETTLING_FROM and self.live.training and len(self.eager_steps) > 1:
            # Each crop size has its own batch statistics, but inference has one set: end by learning with that set.
            self.live.eval()
            self._forget_graphs()
        set_rates(self.optimisers, progress)
        self.averaging_rate.fill_(min(1, 20 / self.averaged.step))  # about the last twentieth of the run so far
        if self.device.type != "cuda" or self.eager_steps[size] < STEPS_BEFORE_CAPTURE:
            self.eager_steps[size] += 1
            self._learn(size)
            return
        if size not in self.graphs:
            self.graphs[size] = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graphs[size]):
                self._learn(size)
        self.graphs[size].replay()

    def _cells_a_side(self, size: int) -> int:
        return 2 if self.recipe.whole_images else SHEET_SIDE if size == SHEET_CROP_PX else 1

    @torch.no_grad()
    def draw_batch(self, size: int) -> tuple[Batch, Views, Tensor]:
        """Also where the crops came from, and which had nothing pasted in."""
        recipe, side = self.recipe, self._cells_a_side(size)
        cell_px = size // side if recipe.whole_images else size
        count = side**2 * max(2, round(recipe.batch * (recipe.crop_sizes[0] / (side * cell_px)) ** 2))
        views = self.cropper.choose(count, cell_px)
        batch = self.cropper.cut(views, cell_px)
        onto = self.cropper.pool.terrain[views.image] & Draws(self.device, count).chance(recipe.paste_share)
        if self.paster:
            batch = self.paster.paste(batch, onto)
        if recipe.hidden_share:
            batch = hide_ends(batch, recipe.hidden_share)
        batch = mosaic(dataclasses.replace(batch, images=self.degrader.degrade(batch)), side)
        batch.images = batch.images.contiguous(memory_format=torch.channels_last)
        return batch, views, ~onto

    def _learn(self, size: int) -> None:
        batch, views, genuine = self.draw_batch(size)
        self.live.zero_grad()
        losses, xy, alarm = self._losses(batch)
        losses.sum().backward()
        nn.utils.clip_grad_norm_(self.live.parameters(), 10.0)
        for optimiser in self.optimisers:
            optimiser.step()
        with torch.no_grad():
            self.losses.lerp_(losses, 0.05)
            self._average()
            if self.recipe.mined_share:
                side = self._cells_a_side(size)
                cell_px = batch.images.shape[-1] // side
                column, row = (xy // cell_px).unbind(1)
                in_cell = row * side + column == torch.arange(side**2, device=self.device)[:, None]
                alarm = alarm * batch.on_bare_ground(xy)
                score, position = (alarm[:, None] * in_cell).flatten(0, 1).max(1)
                self.cropper.remember(views, xy[position] % cell_px - cell_px / 2, score * genuine)

    def _mixed_precision(self) -> torch.autocast:
        native = self.device.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        return torch.autocast(self.device.type, torch.bfloat16, native, cache_enabled=False)

    def _losses(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The terms of the loss, then the predictions' places and how alarming each is."""
        network: Any = self.live["network"]
        with self._mixed_precision():
            levels = network.features(batch.images)
            found = network.head(levels)
        terms = [
            *loss.detection_loss(
                found, batch, self.recipe.class_gain, self.recipe.score_power, self.recipe.ground_weight
            ),
            *torch.zeros(3, device=self.device),
        ]
        alarm = found.class_logits.detach().amax(-1).float().sigmoid()
        if "first_look" in self.live:
            with self._mixed_precision():
                heat = self.live["first_look"](batch.images)
            terms[3] = 0.3 * loss.first_look_loss(heat, batch)
            column, row = (found.centres_xy / HEAT_STRIDE).long().unbind(1)
            alarm = alarm.maximum(heat.detach()[:, 0, row, column].float().sigmoid() ** 2 / 2)
        if self.teacher:
            with self._mixed_precision():
                projected = self.live["hint"](levels[1])
                with torch.no_grad():
                    taught_levels, hint = self.teacher.features_and_hint(batch.images)
                    taught = self.teacher.head(taught_levels)
            near = batch.near_objects(pixel_centres(batch.images.shape[-1], self.device, HINT_STRIDE))
            terms[4] = self.recipe.distillation * loss.score_distillation_loss(found, taught)
            terms[5] = self.recipe.hint * loss.hint_loss(projected, hint, near)
        return torch.stack(terms), found.centres_xy, alarm

    def _average(self) -> None:
        live = self.live.state_dict()
        averaged = {name: value for name, value in self.averaged.networks.state_dict().items() if value.ndim}
        steps = torch._foreach_sub([live[name] for name in averaged], list(averaged.values()))
        torch._foreach_mul_(steps, self.averaging_rate)
        torch._foreach_add_(list(averaged.values()), steps)
