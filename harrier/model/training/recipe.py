"""Everything that decides a training run, and the presets."""

import dataclasses
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from harrier.errors import HarrierError


@dataclass(frozen=True)
class Recipe:
    architecture: str = "fcml-yolo"
    width: float = 0.5
    switches: dict[str, bool] = field(default_factory=dict)  # modules to turn off or on, as in the ablation tables
    sensor: str = "visible"
    seed: int = 0

    steps: int = 22_000
    epochs: int = 0  # when set, replaces `steps`: an epoch is one crop for each image
    crop_sizes: tuple[int, ...] = (96, 320, 96, 192)  # taken in turn; those of 96 make sheets, like the first look's
    batch: int = 198  # crops of the first size; other sizes get as many pixels
    optimiser: str = "muon"  # or adamw, adam, sgd
    rate: float = 0.004
    momentum: float = 0.937
    weight_decay: float = 0.05
    pretrained_rate_share: float = 0.08
    class_gain: float = 1.5  # finding a person matters more than the fit of the box
    score_power: float = 0.6  # below 1, tiny people, whose boxes never fit well, still learn a high score
    ground_weight: float = 1.0  # how much more a false alarm away from any object costs

    whole_images: bool = False  # shrink images to the crop size and make mosaics, as the papers do
    object_share: float = 0.35  # crops that hold a labelled object
    mined_share: float = 0.25  # crops of ground that the network took for an object
    object_px: tuple[float, ...] = (7, 64)  # the sizes that objects are rescaled to
    native_share: float = 0.4  # crops left near their own resolution
    turned_share: float = 0.5  # crops turned through the full circle
    paste_share: float = 0.6  # terrain crops that get real objects and decoys pasted in
    degradation: float = 0.7  # how often blur, haze, noise, compression, cover and text apply; 0 for never
    inverted_share: float = 0.0  # black-hot
    hidden_share: float = 0.0  # objects with one end behind the ground

    close_ups: bool = False  # learn only from close-ups of another detector's candidates, as the second look sees them
    first_look: bool = True
    distillation: float = 1.0  # the weight of a teacher's scores, when there is one
    hint: float = 2.0  # and of its features

    def total_steps(self, images: int) -> int:
        return math.ceil(self.epochs * images / self.batch) or self.steps

    def changed(self, settings: Iterable[str]) -> "Recipe":
        """Applies settings such as `rate=0.002`, `crop_sizes=[320]` or `switches={"fdfe":false}`."""
        recipe = self
        names = [each.name for each in dataclasses.fields(self)]
        for setting in settings:
            name, _, text = setting.partition("=")
            if name not in names:
                raise HarrierError(f"There is no setting '{name}'. The settings are: {', '.join(names)}.")
            current = getattr(self, name)
            try:
                value = type(current)(text if isinstance(current, str) else json.loads(text))
            except (ValueError, TypeError):
                raise HarrierError(f"'{setting}': give {name} a value like {json.dumps(current)}.") from None
            recipe = dataclasses.replace(recipe, **{name: value})
        return recipe

    def __post_init__(self) -> None:
        if not self.crop_sizes or any(size <= 0 or size % 32 for size in self.crop_sizes):
            raise HarrierError("crop_sizes must be multiples of 32.")
        if self.optimiser not in ("muon", "adamw", "adam", "sgd"):
            raise HarrierError("optimiser must be muon, adamw, adam or sgd.")
        if self.sensor not in ("visible", "thermal"):
            raise HarrierError("sensor must be visible or thermal.")
        if min(self.steps, self.batch) < 1:
            raise HarrierError("steps and batch must be at least 1.")


_PAPER = Recipe(
    width=1.0,
    epochs=200,
    crop_sizes=(640,),
    batch=8,
    class_gain=0.5,
    score_power=1.0,
    whole_images=True,
    object_share=0.0,
    mined_share=0.0,
    turned_share=0.0,
    paste_share=0.0,
    degradation=0.0,
    first_look=False,
)

PRESETS = {
    "visible": Recipe(),
    "thermal": Recipe(
        sensor="thermal",
        width=0.75,
        steps=11_000,
        class_gain=1.0,
        score_power=1.0,
        object_share=0.5,
        object_px=(9, 56),
        native_share=0.7,
        turned_share=0.15,
        paste_share=0.0,
        degradation=0.3,
        inverted_share=0.3,
    ),
    "teacher": Recipe(architecture="teacher", steps=3200, optimiser="adamw", rate=0.0015, first_look=False),
    "second-look": Recipe(
        architecture="teacher",
        steps=1800,
        crop_sizes=(64,),
        batch=256,
        optimiser="adamw",
        rate=0.0004,
        pretrained_rate_share=0.12,
        ground_weight=8.0,
        object_share=0.15,
        mined_share=0.3,
        object_px=(10, 40),
        paste_share=0.45,
        degradation=0.6,
        hidden_share=0.1,
        close_ups=True,
        first_look=False,
    ),
    "fcml-paper": dataclasses.replace(_PAPER, optimiser="adam", rate=0.001, weight_decay=0.0005),
    "acs-paper": dataclasses.replace(_PAPER, architecture="acs-yolov8s", optimiser="sgd", rate=0.01, weight_decay=0.01),
}
