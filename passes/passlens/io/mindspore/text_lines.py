"""The first reading of a text dump: its lines, sorted into functions, parameters and nodes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from passlens import limits
from passlens.errors import ReadError

ENTRY = re.compile(r"^# ?IR entry\s*: @(.*)$", re.MULTILINE)
NODE = re.compile(r"\s+(?:%(\d+)(?:\((.*?)\))? = |(?=[Rr]eturn\())")
FAILURE_BANNER = "The following shows the last analyze fail log message"
FUNCTION_START = re.compile(r"^subgraph @.*\) \{\s*$", re.MULTILINE)
_TOTAL = re.compile(r"# ?Total subgraphs?\s*: (\d{1,9})\s*$")
_HEADER = re.compile(r"subgraph @(.+?)(?: parent: \[subgraph @(.+?)\])?\(([^()]*)\) \{")
_MARKER = re.compile(r"#-+> *\d*")


@dataclass(slots=True)
class NodeText:
    line: int
    number: str | None
    """The N of `%N`; a Return has none."""
    debug_name: str
    call: list[str]
    """What follows the `=`. A tensor's value may spread it over several lines."""
    details: list[str] = field(default_factory=list)
    on_failing_path: bool = False


@dataclass(slots=True)
class FunctionText:
    name: str
    parent: str | None
    parameters: str
    parameter_types: str
    nodes: list[NodeText] = field(default_factory=list)


@dataclass(slots=True)
class DumpText:
    entry: str = ""
    preamble: list[str] = field(default_factory=list)
    """The lines before the entry: in `analyze_fail.ir`, the error."""
    parameters: list[tuple[int, str]] = field(default_factory=list)
    functions: list[FunctionText] = field(default_factory=list)
    cut_at: int | None = None
    """The last line, if the file ends too early."""


def scan(lines: Iterable[str]) -> DumpText:
    scanner = _Scanner()
    number = 0
    for number, line in enumerate(lines, 1):
        # A last line without its end may be half of one.
        if line.endswith("\n") or line.strip() == "}":
            scanner.take(number, line.rstrip())
    dump = scanner.dump
    if scanner.function or len(dump.functions) < max(scanner.announced, 1):
        dump.cut_at = number
    return dump


class _Scanner:
    def __init__(self) -> None:
        self.dump = DumpText()
        self.function: FunctionText | None = None
        self.announced = 0
        self._parameter_types = ""
        self._is_marked = False
        self._nodes, self._max_nodes = 0, limits.NODES.value

    def take(self, number: int, line: str) -> None:
        if self.function is None:
            self._between_functions(number, line)
        elif line == "}":
            self.function = None
        elif line:
            self._in_function(self.function.nodes, number, line)

    def _between_functions(self, number: int, line: str) -> None:
        dump = self.dump
        # An older analyze_fail.ir names no entry, and starts with it.
        if not dump.entry and (header := _HEADER.fullmatch(line)):
            dump.entry = header[1]
        if not dump.entry:
            if entry := ENTRY.match(line):
                dump.entry = entry[1]
            else:
                dump.preamble.append(line)
        elif line.startswith("%para"):
            dump.parameters.append((number, line))
        elif line.startswith("# Parameters:"):
            self._parameter_types = line.partition("(")[2][:-1]
        elif line.startswith("subgraph @"):
            if not (header := _HEADER.fullmatch(line)):
                raise ReadError("expected `subgraph @name(parameters) {`", line=number)
            self.function = FunctionText(header[1], header[2], header[3], self._parameter_types)
            dump.functions.append(self.function)
            self._parameter_types = ""
        elif total := _TOTAL.match(line):
            self.announced = int(total[1])
        elif NODE.match(line):
            raise ReadError("this node is outside any `subgraph @name(...) {`", line=number)

    def _in_function(self, nodes: list[NodeText], number: int, line: str) -> None:
        text = line.lstrip()
        if text[0] in ":#":
            if _MARKER.fullmatch(text):
                self._is_marked = True
            elif nodes:
                nodes[-1].details.append(text)
        elif start := NODE.match(line):
            node = NodeText(number, start[1], start[2] or "", [line[start.end() :]])
            node.on_failing_path, self._is_marked = self._is_marked, False
            nodes.append(node)
            self._nodes += 1
            if self._nodes > self._max_nodes:
                limits.NODES.check(self._nodes, line=number)
        elif text.startswith(("%", "subgraph @")):
            raise ReadError("expected `%N(name) = Op(arguments)` or `}`", line=number)
        elif nodes and not nodes[-1].details:
            nodes[-1].call.append(text)
