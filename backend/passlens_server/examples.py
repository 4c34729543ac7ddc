"""The one-click examples, from `examples.toml` and the files beside it."""

import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from passlens.errors import unknown_name
from passlens_server.problems import refusal

_IN_WHEEL = Path(__file__).with_name("example_files")
_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "examples"
_ONNX_PREFIX = "onnx:"


class Example(msgspec.Struct, forbid_unknown_fields=True):
    """`options` are those of `POST /runs`; `focus` is the pass that the example is about.

    The home page leads with those that have a `job`, and opens the inspector's `tab`.
    """

    name: str
    title: str
    description: str
    file: str
    options: dict[str, Any] = {}
    focus: str | None = None
    job: str | None = None
    tab: str | None = None

    @property
    def path(self) -> Path:
        if self.file.startswith(_ONNX_PREFIX) and (onnx := find_spec("onnx")) and onnx.origin:
            return Path(onnx.origin).parent / self.file.removeprefix(_ONNX_PREFIX)
        return _FOLDER / self.file


def examples() -> list[Example]:
    catalogue = tomllib.loads((_FOLDER / "examples.toml").read_text("utf-8"))
    return msgspec.convert(catalogue["example"], list[Example])


def example_named(name: str) -> Example:
    by_name = {example.name: example for example in examples()}
    if name not in by_name:
        raise refusal(404, unknown_name("example", name, by_name))
    return by_name[name]
