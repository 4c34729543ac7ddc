"""Loading users' Python files, and what such a file may add besides passes."""

import linecache
import sys
import traceback
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from types import ModuleType

from passlens.engine.pass_specs import split_specs
from passlens.engine.settings import Precision
from passlens.errors import PassLensError, ReadError, reading_file
from passlens.io.text import decode
from passlens.ops.definition import OpDef, definitions, restore
from passlens.targets import loader
from passlens.transforms import pipelines

ENTRY_POINTS = "passlens.plugins"

FilePath = str | PathLike[str]

_loaded: dict[Path, bytes] = {}
_ops_around: dict[Path, tuple[dict[str, OpDef], dict[str, OpDef]]] = {}
"""The op definitions before and after each file ran, to undo its changes when it runs again."""


def load_plugins(paths: FilePath | Iterable[FilePath] = ()) -> None:
    """Run the installed plug-ins and these files. A file runs again only once it has changed."""
    _load_installed()
    errors = []
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        try:
            _load_file(Path(path).absolute())
        except ReadError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def has_plugins() -> bool:
    """Whether a plug-in is installed, or a file has run in this process."""
    return bool(_ops_around or entry_points(group=ENTRY_POINTS))


def register_target(name: str, table: str) -> None:
    """Add a chip. `table` is TOML text, as docs/targets.md describes it."""
    loader.register_target(loader.parse_target(name, table))


def register_pipeline(
    name: str,
    passes: str | Iterable[str],
    *,
    description: str = "",
    precision: Precision = "allow-fp16",
) -> None:
    """Name a list of passes."""
    specs = split_specs(passes) if isinstance(passes, str) else passes
    pipelines.register_pipeline(pipelines.Pipeline(name, description, precision, tuple(specs)))


@cache
def _load_installed() -> None:
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        try:
            entry.load()
        except Exception as error:
            message = f"the installed plug-in '{entry.name}' ({entry.value}) does not load"
            raise PassLensError(f"{message}: {type(error).__name__}: {error}") from error


def _load_file(path: Path) -> None:
    with reading_file(path.name):
        content = path.read_bytes()
    if _loaded.get(path) != content:
        _loaded.pop(path, None)
        restore(*_ops_around.get(path, ({}, {})))
        before = definitions()
        try:
            _execute(path, content)
        finally:
            _ops_around[path] = before, definitions()
        _loaded[path] = content


def _execute(path: Path, content: bytes) -> None:
    """Run a file, bypassing the import system: its cache can miss an edit within a second."""
    module = ModuleType(f"passlens_plugins.{path.stem.replace('.', '_')}")
    module.__file__ = filename = str(path)
    sys.modules[module.__name__] = module
    try:
        source = decode(content, candidates=None).text  # a `coding:` line may name any encoding
        # Steps show the source that ran, even if the file is edited while they do.
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        exec(compile(source, filename, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        raise ReadError(error.msg, file=path.name, line=error.lineno) from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((at.lineno for at in reversed(frames) if at.filename == filename), None)
        kind = "" if isinstance(error, PassLensError) else f"{type(error).__name__}: "
        raise ReadError(f"{kind}{error}", file=path.name, line=line) from error
