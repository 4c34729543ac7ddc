"""The options of a run: their one declaration, and the way from them to `Settings` and back."""

from passlens.options.declaration import OPTIONS, JsonOptions, RunOptions
from passlens.options.files import load_files, read_target
from passlens.options.resolving import apply_what_if, options_of, resolve_settings

__all__ = [
    "OPTIONS",
    "JsonOptions",
    "RunOptions",
    "apply_what_if",
    "load_files",
    "options_of",
    "read_target",
    "resolve_settings",
]
