"""The options of a run as flags, for every command that runs passes."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from passlens.api import resolve_settings, start
from passlens.engine.run import Run
from passlens.ir import Graph
from passlens.options import OPTIONS, RunOptions, load_files
from passlens.options.kinds import Option, Switch
from passlens.plugins import load_plugins
from passlens_server.cli.output import complain
from passlens_server.cli.progress import progress_bar

Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file of passes. Repeatable."),
]


def run_with_progress(graph: Graph, options: RunOptions) -> Run:
    """Run to the end, showing progress. What a pass prints goes to standard error."""
    with progress_bar(), redirect_stdout(sys.stderr):
        run = start(graph, resolve_settings(graph, **options))
        run.finish()
    return run


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each option of a run, and `--plugin`.

    Its parameter `options` gets those that were given. It may have a parameter `plugins` too.
    """
    own = inspect.signature(command).parameters
    flags = [*_flags(OPTIONS), _keyword("plugins", Plugins, None)]

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        with redirect_stdout(sys.stderr):
            load_plugins(arguments["plugins"] or ())
        given = cast(RunOptions, _given(OPTIONS, arguments))
        arguments["options"] = load_files(given, functools.partial(complain, "warning"))
        command(**{name: arguments[name] for name in own})

    parameters = [
        each.replace(kind=Parameter.KEYWORD_ONLY)
        for name, parameter in own.items()
        if name != "plugins"
        for each in (flags if name == "options" else [parameter])
    ]
    vars(with_flags)["__signature__"] = inspect.Signature(parameters)
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_flags


def _flags(options: Mapping[str, Option], panel: str | None = None) -> Iterator[Parameter]:
    for name, option in options.items():
        parts = option.parts if isinstance(option, Switch) else {}
        flag = typer.Option(
            option.flag_for(name),
            metavar=option.metavar,
            help=option.help + (" Repeatable." if option.flag_repeats else ""),
            rich_help_panel=option.label if parts else panel,
        )
        default = False if isinstance(option, Switch) else None
        yield _keyword(name, Annotated[_argument_type(option), flag], default)
        yield from _flags(parts, option.label)


def _argument_type(option: Option) -> Any:
    if isinstance(option, Switch):
        return bool
    if option.flag_repeats:
        return list[str] | None
    is_number = option.json_type in (int, float, int | None, float | None)
    return (option.json_type if is_number else str) | None


def _keyword(name: str, annotation: Any, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _given(options: Mapping[str, Option], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The options whose flags were given. The flag of any part turns its switch on."""
    given = {}
    for name, option in options.items():
        if isinstance(option, Switch):
            given[name] = _given(option.parts, arguments) or arguments[name] or None
        elif arguments[name] not in (None, []):
            given[name] = option.from_flag(arguments[name], option.flag_for(name))
    return {name: value for name, value in given.items() if value is not None}
