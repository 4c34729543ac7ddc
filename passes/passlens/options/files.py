"""Options that name a file. Only a path object does, so a request cannot make a server read one."""

from pathlib import Path
from typing import TYPE_CHECKING

from passlens.errors import reading_file
from passlens.io.text import decode_text
from passlens.targets import Target, register_target, target_names
from passlens.targets.loader import parse_target
from passlens.targets.vendor_tables import read_kernel_table

if TYPE_CHECKING:
    from passlens.options.declaration import RunOptions


def load_files(options: "RunOptions") -> "RunOptions":
    """Register a target that is given as a file, and return the options with its name instead.

    This is the one step with side effects. It comes before `resolve_settings`, which has none.
    """
    target = options.get("target")
    if target is None or isinstance(target, str):
        return options
    return options | {"target": read_target(Path(target)).name}


def read_target(path: Path) -> Target:
    """Read a kernel table, ours or the vendor's, and register it under its file's name."""
    read = parse_target if path.suffix.lower() == ".toml" else read_kernel_table
    with reading_file(path.name):
        return register_target(read(path.name, decode_text(path.read_bytes())))


def name_or_path(text: str) -> str | Path:
    """Tell a target's name from a file's. A known name wins over a file of the same name."""
    if not text or text in target_names() or text.lower() in target_names():
        return text
    return Path(text) if Path(text).exists() or Path(text).suffix or "/" in text else text
