"""The `harrier` command. Each module in `harrier.commands` is one subcommand and exports `command`."""

import importlib
import os
import pkgutil
from typing import Any

import click

from harrier import commands
from harrier.errors import HarrierError

# After each product, numpy's spare threads spin on cores that the detector needs. Set before numpy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class LazyCommands(click.Group):
    """Imports only the subcommand that runs, so that each starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__) if module.name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HarrierError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=LazyCommands)
@click.version_option(package_name="harrier-sar")
def main() -> None:
    """Find people in drone footage."""
