"""`harrier export`: a trained run as a model that the console can use."""

from pathlib import Path

import click

from harrier.commands._training import training_extra
from harrier.errors import HarrierError


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("graph", metavar="NAME.onnx", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--validation",
    type=click.Path(exists=True, path_type=Path),
    help="Labels to choose the thresholds on. By default, those that training held out.",
)
@click.option(
    "--false-alarms",
    type=click.FloatRange(0),
    default=1.0,
    show_default=True,
    help="False alarms a validation photo at the default sensitivity.",
)
@click.option(
    "--teacher",
    "teachers",
    multiple=True,
    metavar="NAME|CHECKPOINT",
    help="Checks each find: a model that has a teacher, or a teacher's .pt file. Several files are averaged.",
)
def command(folder: Path, graph: Path, validation: Path | None, false_alarms: float, teachers: tuple[str, ...]) -> None:
    """Export the run in FOLDER. Put the files in the console's models folder to use them there."""
    if graph.suffix != ".onnx":
        raise click.UsageError("The model's name must end in .onnx.")
    with training_extra():
        from harrier.model.training.checkpoint import load_checkpoint
        from harrier.model.training.export import export
        from harrier.model.training.labels import read_labels
        from harrier.model.training.loop import CHECKPOINT
        from harrier.model.training.preparation import VALIDATION

        checkpoint = load_checkpoint(folder / CHECKPOINT)
        if not validation and not (folder / VALIDATION).exists():
            raise HarrierError("This run held no images out. Give some with --validation.")
        labels = read_labels(validation or folder / VALIDATION, {name: [name] for name in checkpoint.classes}, "val")
        model = export(checkpoint, graph, labels.images, false_alarms, teachers)
    first_look = "with" if model.first_look_floor is not None else "without"
    click.echo(f"Wrote {graph} and {graph.with_suffix('.json').name}, {first_look} a first look.", err=True)
