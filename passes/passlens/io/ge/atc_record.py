"""The atc command that a compiled model records."""

import re

from passlens.engine.atc_flags import effect_of, without_paths
from passlens.engine.atc_words import parse_flags, write_flags
from passlens.errors import UsageError


def recorded_words(command: object) -> list[str]:
    """The flags that may matter to a plan, with no path. The record has lost its quotes."""
    pieces = re.split(r"\s(?=--)", command)[1:] if isinstance(command, str) else []
    try:
        flags = parse_flags(re.sub(r"^(--[\w-]+)\s+", r"\1=", each.strip()) for each in pieces)
    except UsageError:
        return []
    kept = without_paths(flags).items()
    return write_flags({flag: value for flag, value in kept if effect_of(flag) != "no-effect"})
