"""The options of a run, declared once for every command that runs passes."""

import dataclasses
import functools
import inspect
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from passlens.api import resolve_settings, start
from passlens.engine.run import Run
from passlens.errors import UsageError
from passlens.ir import Graph
from passlens.plugins import load_plugins
from passlens.targets import target_names
from passlens_server.cli.output import progress_bar

_numeric = functools.partial(Option, rich_help_panel="Numeric check")


@dataclasses.dataclass(frozen=True)
class RunOptions:
    pipeline: Annotated[
        str | None, Option(metavar="P", help="Default: the one for the file's dialect.")
    ] = None
    passes: Annotated[
        str | None,
        Option(metavar="A,B", help="In place of a pipeline; each may be name{key=value}."),
    ] = None
    target: Annotated[
        str | None, Option(metavar="T", help="A chip, such as ascend910, or a kernel table file.")
    ] = None
    precision: Annotated[
        str | None, Option(metavar="M", help="keep, allow-fp16 or force-fp16.")
    ] = None
    shape: Annotated[
        list[str] | None, Option(metavar="NAME=1,3,224,224", help="An input's shape. Repeatable.")
    ] = None
    reset: Annotated[bool, Option("--reset", help="Replan a graph that is compiled.")] = False
    skip: Annotated[
        list[str] | None, Option(metavar="PASS", help="Leave a pass out. Repeatable.")
    ] = None
    optimize: Annotated[
        bool, Option("--optimize", help="Choose the formats that move the fewest bytes.")
    ] = False
    pin: Annotated[
        list[str] | None,
        Option(metavar="NODE=FORMAT[:DTYPE]", help="Fix a node's kernel. Repeatable."),
    ] = None
    supports: Annotated[
        list[str] | None,
        Option(metavar="NODE=FORMAT", help="Pretend that its kernel takes a format. Repeatable."),
    ] = None
    plugin: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A Python file of passes. Repeatable.")
    ] = None
    verify_each: Annotated[
        bool, Option("--verify-each", help="Stop at the first step that breaks the graph.")
    ] = False
    check_numerics: Annotated[
        bool, _numeric("--check-numerics", help="Stop at the first step that changes the numbers.")
    ] = False
    input: Annotated[
        list[str] | None, _numeric(metavar="NAME=FILE.npy", help="An input's values. Repeatable.")
    ] = None
    seed: Annotated[int | None, _numeric(help="For random inputs and stand-in weights.")] = None
    fp32_bound: Annotated[
        float | None, _numeric(help="The error allowed to a reassociating step. Default: 1e-4.")
    ] = None
    fp16_bound: Annotated[float | None, _numeric(help="Likewise in fp16. Default: 1e-2.")] = None
    warn_above: Annotated[
        float | None, _numeric(help="For a precision-changing step. Default: 1e-2.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """For `resolve_settings`. What was not given is None."""
        return {
            "pipeline": self.pipeline,
            "passes": self.passes,
            "target": _target(self.target),
            "precision": self.precision,
            "shapes": dict(map(_parse_shape, self.shape or ())),
            "reset": self.reset or None,
            "skip": ",".join(self.skip or ()) or None,
            "optimize": self.optimize or None,
            "pins": _by_node("--pin", self.pin),
            "supports": _by_node("--supports", self.supports),
            "verify_each": self.verify_each or None,
            "check_numerics": self._numerics(),
        }

    def _numerics(self) -> dict[str, Any] | None:
        """Any of its flags switches the check on."""
        keys = ("seed", "fp32_bound", "fp16_bound", "warn_above")
        given = {key: value for key in keys if (value := getattr(self, key)) is not None}
        if self.input:
            given["inputs"] = dict(map(_parse_input, self.input))
        return given if given or self.check_numerics else None

    def run(self, graph: Graph) -> Run:
        """Run to the end, showing progress. What a pass prints goes to standard error."""
        settings = resolve_settings(graph, **self.keywords())
        run = start(graph, settings)
        passes, shown = run.trace.summary.passes, 0
        with progress_bar() as show, redirect_stdout(sys.stderr):
            for _ in run:
                if len(passes) > shown:
                    shown = len(passes)
                    show(passes[-1].name, shown - 1, len(settings.passes))
        return run


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every field of `RunOptions` as a flag, gathered in its parameter `options`."""
    flags = inspect.signature(RunOptions).parameters

    @functools.wraps(command)
    def gathering(**arguments: Any) -> None:
        options = RunOptions(**{name: arguments.pop(name) for name in flags})
        with redirect_stdout(sys.stderr):
            load_plugins(options.plugin or ())
        command(options=options, **arguments)

    parameters = [
        each
        for own in inspect.signature(command).parameters.values()
        for each in (flags.values() if own.name == "options" else [own])
    ]
    vars(gathering)["__signature__"] = inspect.Signature(parameters)
    gathering.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathering


def _target(text: str | None) -> str | Path | None:
    """A built-in name wins over a file of the same name."""
    if not text or text in target_names() or text.lower() in target_names():
        return text
    return Path(text) if Path(text).exists() or Path(text).suffix or "/" in text else text


def _by_node(flag: str, texts: list[str] | None) -> dict[str, str]:
    for text in texts or ():
        if not text.rpartition("=")[0]:
            raise UsageError(f"cannot read {flag} '{text}'; write NODE=FORMAT")
    return {name: value for text in texts or () for name, _, value in [text.rpartition("=")]}


def _parse_input(text: str) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if not name or not file:
        raise UsageError(f"cannot read --input '{text}'; write NAME=FILE.npy")
    return name, Path(file)


def _parse_shape(text: str) -> tuple[str, list[int]]:
    name, _, dims = text.rpartition("=")
    dims = dims.strip("[]() ")
    try:
        if name:
            return name, [int(dim) for dim in re.split("[,xX]", dims)] if dims else []
    except ValueError:
        pass
    raise UsageError(f"cannot read --shape '{text}'; write NAME=1,3,224,224", field="shapes")
