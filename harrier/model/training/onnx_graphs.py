"""The networks as ONNX graphs that take frames as OpenCV holds them: BGR bytes, channels last."""

import copy
import io
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from harrier.model.nn.blocks import fold_batch_norm
from harrier.model.nn.first_look import FirstLook
from harrier.model.nn.head import DetectionNetwork, Predictions

PIXELS_PER_CANDIDATE = 96  # a packed crowd has fewer people than this allows
BOXED_LOGIT = -5.0  # a score under 0.007 gets an empty box


class DetectorGraph(nn.Module):
    """Gives the best-scoring positions, and runs the box branches only where something scores."""

    def __init__(self, network: DetectionNetwork) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).float()
        fold_batch_norm(self.network)

    def forward(self, tiles: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        head, by_level = self.network.head, []
        levels = self.network.features(tiles.permute(0, 3, 1, 2).flip(1).float() / 255)
        for level, stride, classes, box in zip(
            levels, head.strides, head.class_branches, head.box_branches, strict=True
        ):
            logits, class_id = classes(level).max(1)
            places = (logits > BOXED_LOGIT).nonzero()
            side_logits = _branch_at(box, level, places).reshape(-1, 4, head.bins)
            found = Predictions(logits, side_logits, (places[:, 1:].flip(1) + 0.5) * stride, torch.tensor(stride))
            xyxy = logits.new_zeros((*logits.shape, 4)).index_put(places.unbind(1), found.xyxy())
            by_level.append([each.flatten(1, 2) for each in (xyxy, logits, class_id)])
        xyxy, logits, class_id = (torch.cat(each, 1) for each in zip(*by_level, strict=True))
        # Stride-8 networks have a position for every 49 pixels, so there are always enough.
        logits, best = logits.topk(tiles.shape[1] * tiles.shape[2] // PIXELS_PER_CANDIDATE, sorted=False)
        return xyxy.gather(1, best[..., None].expand(-1, -1, 4)), logits, class_id.gather(1, best)


def _branch_at(branch: Any, level: Tensor, places: Tensor) -> Tensor:
    """What a box branch (3×3, 3×3, 1×1) gives at rows of [image, y, x], from the 5×5 positions round each."""

    def apply(conv: Any, patches: Tensor) -> Tensor:
        return patches @ conv.weight.permute(0, 2, 3, 1).flatten(1).T + conv.bias

    first, second, last = branch
    around = torch.cartesian_prod(*[torch.arange(-1, 2)] * 2)
    _, channels, height, width = level.shape
    y, x = (places[:, axis + 1, None] + around[:, axis] for axis in (0, 1))
    on_map = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    rows = nn.functional.pad(level.permute(0, 2, 3, 1), (0, 0, 2, 2, 2, 2)).flatten(0, 2)
    centres = (places[:, :1] * (height + 4) + y + 2) * (width + 4) + x + 2
    patches = rows[centres[..., None] + around[:, 0] * (width + 4) + around[:, 1]]
    hidden = first.activation(apply(first.conv, patches.reshape(-1, 9 * int(channels)))) * on_map.reshape(-1, 1)
    return apply(last, second.activation(apply(second.conv, hidden.reshape(-1, 9 * second.conv.in_channels))))


class FirstLookGraph(nn.Module):
    """Reads a row's interleaved BGR bytes as one wide channel, which spares transposing the whole frame."""

    def __init__(self, network: FirstLook) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).float()
        fold_batch_norm(self.network)
        planar = self.network.stem.conv
        (size, _), (stride, _), margin = planar.kernel_size, planar.stride, int(planar.padding[0])
        interleaved = nn.Conv2d(1, planar.out_channels, (size, 3 * size), (stride, 3 * stride), (margin, 3 * margin))
        interleaved.weight.data = planar.weight.data.flip(1).permute(0, 2, 3, 1).flatten(2)[:, None] / 255
        interleaved.bias = planar.bias
        self.network.stem.conv = interleaved

    def forward(self, tiles: Tensor) -> Tensor:
        return self.network(tiles.flatten(2)[:, None].float())


def serialise(graph: nn.Module, outputs: list[str]) -> bytes:
    """The graph for any batch and any tile whose sides are multiples of 32."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter writes no source paths into the file, and is several times quicker.
        torch.onnx.export(
            graph.eval(),
            (torch.zeros(2, 96, 128, 3, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["tiles"],
            output_names=outputs,
            dynamic_axes={"tiles": {0: "batch", 1: "height", 2: "width"}},
            opset_version=18,
            dynamo=False,
        )
    return file.getvalue()


def detector_onnx(network: DetectionNetwork) -> bytes:
    return serialise(DetectorGraph(network), ["xyxy", "logit", "class_id"])


def first_look_onnx(network: FirstLook) -> bytes:
    return serialise(FirstLookGraph(network), ["heat"])
