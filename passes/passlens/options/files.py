"""Options that name a file. A server never calls `load_files`, so no request makes it read one."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from passlens.engine.atc_flags import NAMES_A_FILE, without_paths
from passlens.engine.atc_words import atc_error, parse_flags, write_flags
from passlens.errors import ReadError, reading_file
from passlens.io.text import decode, readable_name
from passlens.targets import Target, register_target
from passlens.targets.loader import known_target, parse_target
from passlens.targets.vendor_tables import read_kernel_tables

if TYPE_CHECKING:
    from passlens.options.declaration import RunOptions


Warn = Callable[[str], None]


def load_files(options: "RunOptions", warn: Warn = warnings.warn) -> "RunOptions":
    """Return the options with a target's name, and the text of atc's files, in place of paths.

    This is the one step with side effects. It comes before `resolve_settings`, which has none.
    """
    if options.get("atc") is not None or options.get("atc_files"):
        options = options | _with_atc_files(options, warn)
    target = options.get("target")
    if target is None or isinstance(target, str):
        return options
    return options | {"target": read_target(Path(target), warn).name}


def _with_atc_files(options: "RunOptions", warn: Warn) -> "RunOptions":
    flags = parse_flags(options.get("atc") or "")
    names, given = without_paths(flags), dict(options.get("atc_files") or {})
    for flag in NAMES_A_FILE:
        if flag in names and given.keys().isdisjoint({flags[flag], names[flag]}):
            given[flags[flag]] = path = Path(os.path.expanduser(flags[flag]))  # noqa: PTH111
            if not os.path.isfile(path):  # noqa: PTH113  (it does not raise for a name too long)
                hint = f"if it is elsewhere, add --atc-file {names[flag]}=FILE"
                raise atc_error(f"there is no file '{flags[flag]}'; {hint}", flag)
    texts = {
        name: each if isinstance(each, str) else _text(each, warn) for name, each in given.items()
    }
    return {"atc": None if options.get("atc") is None else write_flags(flags), "atc_files": texts}


def _text(path: os.PathLike[str], warn: Warn) -> str:
    with reading_file(Path(path).name):
        text, notices = decode(Path(path).read_bytes())
    for notice in notices:
        warn(f"{readable_name(Path(path).name)}: {notice.message}")
    return text


def read_target(path: Path, warn: Warn = warnings.warn) -> Target:
    """Read our table, the vendor's or a toolkit's folder of them, and register it by that name."""
    path = path.resolve() if path.is_dir() else path
    if path.suffix.lower() == ".toml":
        with reading_file(path.name):
            return register_target(parse_target(path.name, _text(path, warn)))
    name, folder, files = path.name, path.parent, [path]
    if path.is_dir():
        # The slash keeps a folder named after its chip from replacing the built-in target.
        name, folder = f"{path.name}/", path
        files = [file for file in path.iterdir() if file.suffix.lower() == ".json"]
    if not files:
        raise ReadError("the folder has no kernel table: expected aic-*-ops-info*.json", file=name)
    texts = {file.name: _text(file, warn) for file in files}
    return register_target(read_kernel_tables(name, texts, folder.name))


def name_or_path(text: str) -> str | Path:
    """Tell a target's name from a file's. A known name wins over a file of the same name."""
    if not text or known_target(text):
        return text
    return Path(text) if Path(text).exists() or Path(text).suffix or "/" in text else text
