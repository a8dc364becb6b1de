"""Runs ONNX graphs over tiles: on CUDA when it works, otherwise on the CPU."""

import logging
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from harrier.errors import HarrierError

# A CPU takes one tile on each core, or a few tiny ones; a GPU needs many to be busy.
BATCH_PIXELS = {"CPU": 4096, "CUDA": 4_000_000}
CUDA = ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC"})
log = logging.getLogger(__name__)


class Engine:
    def __init__(self, threads: int | None = None) -> None:
        # One tile on each core scales far better than all cores on each small convolution.
        self._threads = ThreadPoolExecutor(threads or cv2.getNumberOfCPUs())
        self._sessions: dict[tuple[Path, str], onnxruntime.InferenceSession] = {}
        self.device = "CPU"
        self.device_note: str | None = None
        if not shutil.which("nvidia-smi"):
            self.device_note = "no NVIDIA driver was found"
        elif CUDA[0] not in onnxruntime.get_available_providers():
            self.device_note = "this build of ONNX Runtime has no CUDA"
        else:
            onnxruntime.preload_dlls()
            self.device = "CUDA"

    def load(self, graph: Path) -> onnxruntime.InferenceSession:
        if (graph, self.device) not in self._sessions:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = 1, 4
            providers = [CUDA] if self.device == "CUDA" else ["CPUExecutionProvider"]
            try:
                session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
            except Exception as error:  # ONNX Runtime's errors share no other base
                if self.device == "CPU":
                    raise HarrierError(f"{graph.name} is not a model that can be run: {error}") from error
                self._leave_cuda(str(error))
                return self.load(graph)
            if self.device == "CUDA" and CUDA[0] not in session.get_providers():
                self._leave_cuda("its libraries did not load; install the 'gpu' extra")
            self._sessions[graph, self.device] = session
        return self._sessions[graph, self.device]

    def run(self, graph: Path, tiles: Sequence[NDArray[np.uint8]]) -> list[tuple[NDArray[Any], ...]]:
        """The graph's outputs for each tile."""
        session = self.load(graph)
        # Largest first, so that the cores finish together and like tiles share a batch.
        order = sorted(range(len(tiles)), key=lambda index: (-tiles[index].size, tiles[index].shape))
        batches: list[list[NDArray[np.uint8]]] = []
        for tile in (tiles[index] for index in order):
            room = BATCH_PIXELS[self.device] // (tile.shape[0] * tile.shape[1])
            if not batches or batches[-1][0].shape != tile.shape or len(batches[-1]) >= room:
                batches.append([])
            batches[-1].append(tile)
        try:
            outputs = list(self._threads.map(lambda batch: session.run(None, {"tiles": np.stack(batch)}), batches))
        except Exception as error:
            if self.device == "CPU":
                raise
            self._leave_cuda(str(error))
            return self.run(graph, tiles)
        rows = [row for batch in outputs for row in zip(*batch, strict=True)]
        return [rows[place] for place in np.argsort(order)]

    def _leave_cuda(self, cause: str) -> None:
        self.device, self.device_note = "CPU", f"CUDA failed: {cause}"
        log.warning("Running on the CPU. %s", self.device_note)
