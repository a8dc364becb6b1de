"""The teacher: the first three stages of a pretrained ConvNeXt-T (Liu et al., 2022) under FCML-YOLO's head.

It sees images at twice their size, which suits ImageNet features to tiny people: too slow to search with, but not to
check a few finds.
Attribute names follow the timm checkpoint, so that its weights load as they are.
"""

import torch
from torch import Tensor, nn

from harrier.model.nn.blocks import ChannelNorm, Conv, layer_norm, upsample
from harrier.model.nn.head import DetectionNetwork, Head

PRETRAINED = "timm/convnext_tiny.in12k_ft_in1k"
CHANNELS = (96, 192, 384)
DEPTHS = (3, 3, 9)


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv_dw = nn.Conv2d(channels, channels, 7, padding=3, groups=channels)
        self.norm = nn.LayerNorm(channels)
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(channels, 4 * channels), "fc2": nn.Linear(4 * channels, channels)})
        self.gamma = nn.Parameter(torch.full((channels,), 1e-6))

    def forward(self, x: Tensor) -> Tensor:
        rows = layer_norm(self.norm, self.conv_dw(x).permute(0, 2, 3, 1))
        rows = self.mlp["fc2"](nn.functional.gelu(self.mlp["fc1"](rows)))
        return torch.addcmul(x, rows.permute(0, 3, 1, 2), self.gamma.to(x.dtype)[:, None, None])


class ConvNeXt(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, CHANNELS[0], 4, 4), ChannelNorm(CHANNELS[0]))
        self.stages = nn.ModuleList()
        for index, (channels, depth) in enumerate(zip(CHANNELS, DEPTHS, strict=True)):
            stage = nn.Sequential()
            if index:
                halve = nn.Sequential(ChannelNorm(channels // 2), nn.Conv2d(channels // 2, channels, 2, 2))
                stage.add_module("downsample", halve)
            stage.add_module("blocks", nn.Sequential(*(Block(channels) for _ in range(depth))))
            self.stages.append(stage)

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [self.stem(images)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[2:]


class Teacher(DetectionNetwork):
    HINT_CHANNELS = CHANNELS[2]
    mean: Tensor

    def __init__(self, classes: int, width: float = 1.0) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406])[:, None, None], persistent=False)
        self.pretrained = ConvNeXt()
        self.deep = nn.Sequential(nn.BatchNorm2d(CHANNELS[2]), Conv(CHANNELS[2], 128))
        self.lateral = Conv(CHANNELS[1], 128)
        self.p2 = Conv(128, 64, 3)
        self.p3 = Conv(128, 128, 3)
        self.p4 = nn.Sequential(Conv(128, 128, 3, 2), Conv(128, 128, 3))
        self.head = Head((64, 128, 128), (4, 8, 16), classes, width)

    def features(self, images: Tensor) -> list[Tensor]:
        return self.features_and_hint(images)[0]

    def features_and_hint(self, images: Tensor) -> tuple[list[Tensor], Tensor]:
        """The hint is the pretrained network's deepest map, at stride 8, for a student to imitate."""
        enlarged = nn.functional.interpolate((images - self.mean) / 0.226, scale_factor=2.0, mode="bilinear")
        fine, hint = self.pretrained(enlarged)
        deep = self.deep(hint)
        p4 = self.p4(deep)
        p3 = self.p3(deep + upsample(p4))
        return [self.p2(self.lateral(fine) + upsample(p3)), p3, p4], hint
