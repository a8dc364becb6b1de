"""`harrier train`: a model from a team's own labels."""

import math
from pathlib import Path

import click
from tqdm import tqdm

from harrier.commands._training import training_extra
from harrier.model.runtime.catalogue import SHIPPED
from harrier.model.training.recipe import PRESETS

EXISTING = click.Path(exists=True, path_type=Path)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--data", "sets", type=EXISTING, multiple=True, help="COCO, YOLO, VOC or VisDrone labels; repeatable.")
@click.option("--terrain", type=EXISTING, multiple=True, help="Like --data, for ground like that which you search.")
@click.option("--class", "classes", multiple=True, metavar="NAME[=LABEL,...]", help="Train on these classes only.")
@click.option("--preset", type=click.Choice(list(PRESETS)), default="visible", show_default=True)
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Change the preset; repeatable.")
@click.option("--teacher", type=EXISTING, help="The checkpoint of a `--preset teacher` run, to distil from.")
@click.option("--start-from", metavar="NAME|FILE", help="A shipped model or a checkpoint, to train further.")
@click.option("--checks", metavar="NAME|FILE", help="The detector whose candidates `--preset second-look` learns from.")
@click.option("--hold-out", multiple=True, metavar="GROUP", help="A site or flight to keep for validation.")
@click.option("--validation-share", type=click.FloatRange(0, 0.9), default=0.1, show_default=True)
@click.option("--minutes", type=click.FloatRange(0), help="Pause after this long. The same command resumes.")
@click.option("--prepare", is_flag=True, help="Only fetch and cut out what the run needs, to train offline later.")
def command(
    folder: Path,
    sets: tuple[Path, ...],
    terrain: tuple[Path, ...],
    classes: tuple[str, ...],
    preset: str,
    settings: tuple[str, ...],
    teacher: Path | None,
    start_from: str | None,
    checks: str | None,
    hold_out: tuple[str, ...],
    validation_share: float,
    minutes: float | None,
    prepare: bool,
) -> None:
    """Train a model in FOLDER, or resume the run that is there."""
    if not sets and not terrain:
        raise click.UsageError("Give labels to train on, with --data or --terrain.")
    recipe = PRESETS[preset].changed(settings)
    if recipe.close_ups != bool(checks) or (checks and (teacher or not start_from)):
        raise click.UsageError("--preset second-look needs --checks and --start-from, and takes no --teacher.")
    wanted = {name: (labels or name).split(",") for name, _, labels in (each.partition("=") for each in classes)}
    with training_extra():
        from harrier.model.nn.teacher import Teacher
        from harrier.model.training import loop, preparation
        from harrier.model.training.labelled import LabelledSet

        data = preparation.read_data(sets, terrain, wanted or None, hold_out, validation_share)
        shipped = {path.stem: path for path in SHIPPED.glob("*.pt")}
        first_weights = shipped.get(start_from, Path(start_from)) if start_from else None
        start = loop.open_run(folder, recipe, data.classes, first_weights)
        folder.mkdir(parents=True, exist_ok=True)
        if data.validation:
            preparation.write_coco(LabelledSet(data.classes, data.validation), folder / preparation.VALIDATION)
        cutouts = preparation.prepare_cutouts(folder, data.training) if terrain and recipe.paste_share else []
        if isinstance(start.network, Teacher) and not (start.step or start_from):
            preparation.load_pretrained(folder, start.network)
    click.echo(f"{len(data.training)} images to train on, {len(data.validation)} kept for validation.", err=True)
    if prepare:
        return

    taught_by = loop.load_teacher(teacher, data.classes) if teacher else None
    searcher = loop.load_searcher(shipped.get(checks, Path(checks))) if checks else None
    budget_s = math.inf if minutes is None else 60 * minutes
    steps = recipe.total_steps(len(data.training))
    with loop.without_denormals(), tqdm(desc="Training", total=steps, initial=start.step, unit=" steps") as bar:
        for loss in loop.train(folder, start, data.training, cutouts, taught_by, budget_s, searcher):
            bar.set_postfix(loss=f"{loss:.2f}", refresh=False)
            bar.update(start.step - bar.n)
    advice = "Run the same command to go on." if start.step < steps else f"Next: harrier export {folder} NAME.onnx"
    click.echo(f"Saved step {start.step} of {steps} in {folder / loop.CHECKPOINT}. {advice}", err=True)
