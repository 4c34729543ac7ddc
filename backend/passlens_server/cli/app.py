"""The commands. Each module in commands/ holds the function of its own name."""

import importlib
import io
import pkgutil
import sys
from typing import Annotated

import typer

from passlens.errors import PassLensError
from passlens_server.cli import commands
from passlens_server.cli.output import BAD_USAGE, complain


def with_commands(wanted: str | None = None) -> typer.Typer:
    """Build the app. If `wanted` names a command, the others are not even imported."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_passlens)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        app.command()(getattr(importlib.import_module(f"{commands.__name__}.{name}"), name))
    return app


def run_command() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with_commands(next(iter(sys.argv[1:]), None))(prog_name="passlens")
    except PassLensError as error:
        complain("error", str(error))
        sys.exit(BAD_USAGE)
    except MemoryError:
        complain("error", "there is not enough memory for this")
        sys.exit(BAD_USAGE)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("passlens", version("passlens"))
        raise typer.Exit


def _passlens(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """A graph viewer and compiler-pass debugger for Ascend NPU models."""
