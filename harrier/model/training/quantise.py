"""INT8 for the two graphs that it makes about twice as fast. The detector, with its SiLU and CARAFE, gains little.

Weights keep to 7 bits, since processors without VNNI overflow on 8.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_dynamic, quantize_static


class _Tiles(CalibrationDataReader):
    def __init__(self, tiles: Iterable[NDArray[np.uint8]]) -> None:
        self._feeds = ({"tiles": tile[None]} for tile in tiles)

    def get_next(self) -> dict[str, NDArray[np.uint8]] | None:
        return next(self._feeds, None)


def quantise_first_look(graph: Path, tiles: Iterable[NDArray[np.uint8]]) -> None:
    """In place, with the ranges that `tiles` give. The stem is quicker, and the heat finer, in floats."""
    convolutions = [node.name for node in onnx.load(graph).graph.node if node.op_type == "Conv"]
    with _without_advice():
        quantize_static(
            graph,
            graph,
            _Tiles(tiles),
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            nodes_to_exclude=[convolutions[0], convolutions[-1]],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,
        )


def quantise_teacher(graph: Path) -> None:
    """In place. ConvNeXt's activations vary too much for fixed ranges, so each batch of views sets its own."""
    layers = [node.name for node in onnx.load(graph).graph.node if node.op_type == "MatMul" and "/fc" in node.name]
    with _without_advice():
        quantize_dynamic(graph, graph, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_quantize=layers)


@contextmanager
def _without_advice() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
