"""The models at hand. A model is NAME.onnx and NAME.json, and may have NAME.first-look.onnx and NAME.teacher.onnx."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

from harrier.errors import HarrierError

SHIPPED = Path(__file__).parents[1] / "weights"
DEFAULTS = {"visible": "fcml-visible", "thermal": "fcml-thermal"}
FORMAT = 1
# At full width with ten classes. Stated here since the console has no torch to count with; a test recounts them.
PAPER_PARAMETERS = {"fcml-yolo": 3_516_187, "acs-yolov8s": 15_893_710, "yolo11s": 9_416_654, "yolov8s": 11_129_438}


@dataclass(frozen=True)
class Model:
    graph: Path
    architecture: str
    parameters: int
    sensor: str
    classes: list[str]
    tile_px: int  # the largest crop that it was trained on
    second_look: bool  # its finds are checked: by its teacher or, if it was trained on turned crops, by itself
    logit_shift: float  # puts the chosen threshold at a score of 0.5
    first_look_floor: float | None  # the heat logit that earns a window; None without a first look
    teacher: bool = False

    @property
    def name(self) -> str:
        return self.graph.stem

    @property
    def first_look_graph(self) -> Path:
        return self.graph.with_suffix(".first-look.onnx")

    @property
    def teacher_graph(self) -> Path:
        return self.graph.with_suffix(".teacher.onnx")

    @property
    def threshold(self) -> float:
        """In the network's own scores."""
        return 1 / (1 + math.exp(self.logit_shift))

    def save(self) -> None:
        facts = {"format": FORMAT} | {name: value for name, value in vars(self).items() if name != "graph"}
        self.graph.with_suffix(".json").write_text(json.dumps(facts, indent=2) + "\n", "utf-8")


def read_model(graph: Path) -> Model:
    description = graph.with_suffix(".json")
    try:
        facts = json.loads(description.read_bytes())
        if facts.pop("format") != FORMAT:
            raise HarrierError(f"{description} needs a newer release of Harrier.")
        return Model(graph, **facts)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise HarrierError(f"{graph.name} needs the {description.name} that `harrier export` wrote: {error}") from error


def _graphs(folder: Path | None) -> dict[str, Path]:
    folders = [SHIPPED, Path(folder)] if folder else [SHIPPED]
    graphs = (graph for each in folders for graph in sorted(each.glob("*.onnx")))
    return {graph.stem: graph for graph in graphs if not graph.stem.endswith((".first-look", ".teacher"))}


def list_models(folder: Path | None = None) -> list[Model]:
    """The shipped models and those in `folder`, which win where the names are the same."""
    return [read_model(graph) for graph in _graphs(folder).values() if graph.with_suffix(".json").exists()]


def find_model(name: str | Path, folder: Path | None = None) -> Model:
    """By name, or by the path of its .onnx file."""
    graphs = _graphs(folder)
    if str(name) in graphs:
        return read_model(graphs[str(name)])
    if Path(name).suffix == ".onnx" and Path(name).is_file():
        return read_model(Path(name))
    raise HarrierError(f"There is no model '{name}'. Give an exported .onnx file, or one of: {', '.join(graphs)}.")
