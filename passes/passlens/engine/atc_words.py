"""From an atc command line to its flags, and back. No shell ever sees the text.

Flags are a plain dict, so `flags | {"keep_dtype": "keep.cfg"}` adds or replaces one.
"""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import PureWindowsPath

from passlens.errors import UsageError

Flags = dict[str, str]
"""Each flag's value, by its name with underscores and without the leading dashes."""

RECORDED = "atc_flags"
"""The graph attribute with the words that a compiled model records, less their paths."""

_PROGRAM = r"(?:^|(?<=[\s/\\$#>;&.]))(?:py)?atc(?:\.bin)?[\"']?(?=\s+[\"']?-|\s*$)"
_FLAG = re.compile(r"--?([A-Za-z][\w.-]*)(?:=(.*))?", re.DOTALL)
_SHELL_OPERATOR = re.compile(r"\d?[<>].*|[|&].*|;")
_CONTINUATION = re.compile(r"\\[ \t]*(?:\n(?:> )?|$)")
_NOISE = re.compile(r"""("(?:\\.|[^"\\])*+"|'[^']*+')|(?<!\S)(?:#.*|\\[ \t])""")
"""A comment, or a backslash whose line break was lost. The group skips over quoted text."""
_TYPESET = str.maketrans("\u201c\u201d\u2018\u2019\u00a0\u3000\ufeff", "\"\"''   ")


def atc_error(problem: str, flag: str | None = None) -> UsageError:
    return UsageError(f"atc's --{flag}: {problem}" if flag else problem, field="atc")


def parse_flags(command: str | Iterable[str]) -> Flags:
    """Read a command line, or its words. Of a flag that is given twice, the last counts."""
    words = _split(command) if isinstance(command, str) else _after_program(list(command))
    flags: Flags = {}
    waiting = None
    for word in takewhile(lambda word: not _SHELL_OPERATOR.fullmatch(word), words):
        if match := _FLAG.fullmatch(word):
            name = match[1].lower().replace("-", "_")
            # A flag on its own is a switch.
            flags[name], waiting = ("true", name) if match[2] is None else (match[2], None)
        elif waiting:
            flags[waiting], waiting = word, None
        else:
            raise atc_error(f"in the atc command, '{word}' is neither a flag nor a flag's value")
    return flags


def write_flags(flags: Mapping[str, str]) -> list[str]:
    """Write each flag as one word. `shlex.join` makes them a command line."""
    return [f"--{name}={value}" for name, value in flags.items()]


def split_list(value: str, separator: str = ";") -> list[str]:
    return [item.strip() for item in value.split(separator) if item.strip()]


def is_writable(name: str, *, in_file: bool = False) -> bool:
    """Whether atc's syntax, which has no escapes, can hold a name in a flag's list or in a file."""
    if not name or name != name.strip() or not name.isprintable():
        return False
    return not name.startswith(("#", "OpType::")) if in_file else ";" not in name


def bare_name(path: str) -> str:
    """A file's name without its folders, whichever separator they have."""
    return PureWindowsPath(path).name


def _split(text: str) -> list[str]:
    text = _CONTINUATION.sub(" ", "\n".join(text.translate(_TYPESET).splitlines()))
    # `# atc` is a comment if another command follows, and else a root's prompt.
    for candidate in (_NOISE.sub(r"\1", text), text):
        if not candidate.lstrip().startswith("-") and (program := re.search(_PROGRAM, candidate)):
            text = candidate[program.end() :]
            break
    try:
        return shlex.split(_NOISE.sub(r"\1", text))
    except ValueError:
        raise atc_error("the atc command has a quote that is not closed") from None


def _after_program(words: list[str]) -> Sequence[str]:
    leading = list(takewhile(lambda word: not word.startswith("-"), words))
    return words[len(leading) :] if leading and re.search(_PROGRAM, leading[-1]) else words
