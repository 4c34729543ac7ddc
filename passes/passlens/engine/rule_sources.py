"""The text of the function that made a step."""

import inspect
import linecache
from pathlib import Path
from types import CodeType

from passlens.engine.step import RuleSource


def source_of(code: CodeType) -> RuleSource:
    first_line, lines = code.co_firstlineno, _function_lines(code)
    if not lines:
        try:
            lines, first_line = inspect.getsourcelines(code)
        except OSError:
            lines = []
    return RuleSource(Path(code.co_filename).name, first_line, "".join(lines))


def _function_lines(code: CodeType) -> list[str]:
    """Find a named function's lines. `inspect` takes milliseconds, as it tokenizes them."""
    ends = [end for _, end, column, _ in code.co_positions() if end and column is not None]
    if not ends or not code.co_name.isidentifier():
        return []
    linecache.checkcache(code.co_filename)
    lines, last = linecache.getlines(code.co_filename), max(ends)
    if last > len(lines):
        return []
    # A closing bracket, or code that can never run, has no instruction.
    indent = _indent(lines[code.co_firstlineno - 1])
    for number, line in enumerate(lines[last:], last + 1):
        if line.strip():
            if _indent(line) <= indent:
                break
            last = number
    return lines[code.co_firstlineno - 1 : last]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
