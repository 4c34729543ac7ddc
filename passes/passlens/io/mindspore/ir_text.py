"""MindSpore's text dumps (`.ir`, 1.x and 2.x), and the `analyze_fail.ir` of a failed inference."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest

from passlens.errors import ReadError
from passlens.io.mindspore import text_types
from passlens.io.mindspore.assembly import assemble
from passlens.io.mindspore.attributes import DEBUG_NAME
from passlens.io.mindspore.program import (
    UNTYPED,
    Function,
    Type,
    Value,
    function_literal,
    literal,
    parameter,
    writable,
)
from passlens.io.mindspore.text_lines import (
    ENTRY,
    FAILURE_BANNER,
    FUNCTION_START,
    DumpText,
    NodeText,
    scan,
)
from passlens.io.mindspore.text_values import parse_attributes, parse_literal, split_items
from passlens.io.source import Source
from passlens.ir import Graph, Notice

FORMAT = "MindSpore .ir"

_UNSTATED_ERROR = "Inference failed at this node. The file does not say why; the run's log does."
_REF_KEY = re.compile(r"ref_key=:?([^,>]*)")
_CALLEE = re.compile(r"(\$\([^)]*\)|[^(\[]*)(\[.*?\](?=\())?\(")
_ARGUMENTS_END = re.compile(r"\)(?= \{instance name:| \w+_attrs: \{|$)")
_PARAMETER = re.compile(r"%?para(\d+)(?:_(.*))?")
_DECLARATION = re.compile(r"(%para\d+.*?) ?: (<.*?>)(?= +: |$)(.*)")
_CAPTURE = re.compile(r"\$\((?:@(.*?):)?(.*)\)")
_FULL_NAME = re.compile(r"(?:: (?:full_name_with_scope: )?|# ?Fullname with scope: )\((.*)\)")
_SCOPE = re.compile(r"# ?[Ss]cope: \(?(.*?)\)?")
_SOURCE = re.compile(r"# (?:\w+:)?In file (.+?)(?::([\d~]+)(?:, [\d~]+)?|\((\d+)\))(?:/(.*)/)?")


def recognizes(source: Source) -> bool:
    head = source.head_text
    return bool(ENTRY.search(head) or FUNCTION_START.search(head)) or FAILURE_BANNER in head[:1000]


def read(source: Source) -> Graph:
    with source.open_text() as lines:
        dump = scan(lines)
    if not dump.entry or not (dump.functions or dump.parameters):
        raise ReadError("the dump ends before its graph begins", line=dump.cut_at)
    linker = _Linker(dump)
    graph = assemble(linker.root, linker.functions, focus=linker.culprit)
    if error := _error_text(dump.preamble) or (linker.culprit and _UNSTATED_ERROR):
        graph.attrs = graph.attrs.updated({"error": error})
        graph.warnings.append(Notice("inference-failed", error, graph.attrs.get("focus")))
    if dump.cut_at:
        message = f"The file is cut short at line {dump.cut_at}; this is what came before."
        graph.warnings.insert(0, Notice("cut-short", message))
    return graph


class _Linker:
    """Turns the lines into values, and then their arguments into references."""

    def __init__(self, dump: DumpText) -> None:
        self.functions = [Function(text.name) for text in dump.functions]
        # analyze_fail.ir may print two functions of one name. The first of them is the entry.
        entries = (each for each in self.functions if each.name == dump.entry)
        self.root = next(entries, None) or Function(dump.entry)
        self.culprit: Value | None = None
        self._named = {each.name: each for each in (self.root, *self.functions)}
        self._locals: dict[tuple[Function, str], Value] = {}
        self._numbered: dict[int | str, Value] = {}
        self._by_debug_name: dict[tuple[Function, str], list[Value]] = {}
        for line, declaration in dump.parameters:
            with _at(line):
                self._declare_input(declaration)
        calls = []
        for function, text in zip(self.functions, dump.functions, strict=True):
            function.parent = self._named.get(text.parent or "")
            self._declare_parameters(function, text.parameters, text.parameter_types)
            for node in text.nodes:
                with _at(node.line):
                    calls.append((node.line, *self._declare_node(function, node)))
        for line, value, arguments in calls:
            with _at(line):
                self._link(value, arguments)

    def _declare_input(self, line: str) -> None:
        if not (match := _DECLARATION.fullmatch(line)):
            raise ReadError("expected `%paraN_name: <type>`")
        token, type_text, rest = match.groups()
        is_weight = bool(re.search(r"has_default|IsWeight: ?true", rest))
        type = text_types.parse_type(type_text)
        # 1.x front ends mark a weight only by its type; later, an input may be a reference too.
        if type_text.startswith("<Ref[") and not is_weight:
            key = _REF_KEY.search(type_text)
            is_weight = not key and "IsWeight" not in rest
            type = type if is_weight else writable(type, key[1] if key else "")
        value = self._declare(self.root, token, type, is_weight)
        value.kernel_outputs = text_types.parse_kernel_ports(rest)

    def _declare_parameters(self, function: Function, tokens: str, types: str) -> None:
        for token, type in zip_longest(split_items(tokens), text_types.parse_types(types)):
            if token and (function, token) not in self._locals:
                self._declare(function, token, type or UNTYPED, is_weight=False)

    def _declare(self, function: Function, token: str, type: Type, is_weight: bool) -> Value:
        match = _PARAMETER.fullmatch(token)
        name = (match and match[2]) or token.lstrip("%")
        full_name = name if function is self.root else f"{function.name}/{name}"
        value = parameter(function, full_name, type, is_weight=is_weight)
        self._locals[function, token] = value
        # analyze_fail.ir numbers every inner parameter 0.
        self._numbered[match[1] if match and match[1] != "0" else token] = value
        self._by_debug_name.setdefault((function, name), []).append(value)
        return value

    def _declare_node(self, function: Function, node: NodeText) -> tuple[Value, list[str]]:
        call = " ".join(node.call)
        callee = _CALLEE.match(call)
        end = callee and _ARGUMENTS_END.search(call, callee.end())
        if not callee or not end:
            raise ReadError("expected `Op(arguments)`, with its closing bracket")
        value = Value("", callee[1], function, attrs=dict(parse_attributes(call[end.end() :])))
        arguments = split_items(call[callee.end() : end.start()])
        _read_details(value, node.details)
        if len(value.arg_types) != len(arguments):
            value.arg_types = (UNTYPED,) * len(arguments)
        if target := self._read_callee(value, callee[1], callee[2] or ""):
            arguments, value.arg_types = [target, *arguments], (UNTYPED, *value.arg_types)
        made_up = value.op if node.number is None else f"{value.op}_{node.number}"
        value.name = value.name or f"{value.scope}/{made_up}".lstrip("/")
        function.values.append(value)
        if node.number is not None:
            value.attrs[DEBUG_NAME] = node.debug_name
            self._locals[function, f"%{node.number}"] = value
            self._by_debug_name.setdefault((function, node.debug_name), []).append(value)
        if node.on_failing_path:
            if self.culprit:
                self.culprit.mentions.append(function)
            self.culprit = value
        return value, arguments

    def _read_callee(self, value: Value, callee: str, brackets: str) -> str | None:
        """Set the op. If what is called is itself a value, give the argument that names it."""
        is_value = callee.startswith(("%", "$("))
        if is_value or callee.startswith(("call @", "@")) or "[@" in brackets:
            value.op = "Call"
            if not is_value:
                name = (brackets[:-1] if "[@" in brackets else callee + brackets).rpartition("@")[2]
                value.attrs["callee"] = name
                value.mentions += filter(None, [self._named.get(name)])
            return callee if is_value else None
        if callee:
            value.attrs |= parse_attributes(brackets[1:-1])
        value.is_prim_func = callee.startswith("PrimFunc_")
        value.op = "Return" if callee == "return" else callee.removeprefix("PrimFunc_") or brackets
        return None

    def _link(self, value: Value, arguments: list[str]) -> None:
        function = value.function
        for text, type in zip(arguments, value.arg_types, strict=True):
            arg: Value | None
            if text.startswith("%"):
                arg = self._variable(function, text)
            elif capture := _CAPTURE.fullmatch(text):
                arg = self._captured(function, capture[1], capture[2], type)
            elif text.startswith("@"):
                arg = function_literal(function, text[1:])
                value.mentions += filter(None, [self._named.get(text[1:])])
            else:
                constant, implied = parse_literal(text)
                arg = literal(function, constant, implied if type == UNTYPED else type)
            if arg and arg.op == "Data" and arg.type == UNTYPED:
                arg.type = type
            value.args.append(arg)

    def _variable(self, function: Function, token: str) -> Value | None:
        if (found := self._locals.get((function, token))) or not token.startswith("%para"):
            return found
        # A parameter's name can differ between its declaration and its use; its number cannot.
        match = _PARAMETER.fullmatch(token)
        if match and match[1] != "0":
            return self._numbered.get(match[1])
        scopes = (self._locals.get((outer, token)) for outer in _enclosing(function))
        return next(filter(None, scopes), None) or self._numbered.get(token)

    def _captured(self, user: Function, owner: str | None, name: str, type: Type) -> Value | None:
        """Find the variable that a closure reads.

        A variable may be assigned many times; a closure sees the last of the right type.
        """
        named = self._named.get(owner or "")
        if _PARAMETER.fullmatch(name):
            return self._variable(named or user, f"%{name}")
        for function in [named] if named else _enclosing(user):
            if candidates := self._by_debug_name.get((function, name)):
                fitting = (each for each in reversed(candidates) if each.type == type)
                return next(fitting, candidates[-1])
        return None


def _enclosing(function: Function) -> list[Function]:
    chain: dict[Function, None] = {}
    while function.parent and function.parent not in chain:
        chain[function := function.parent] = None
    return list(chain)


def _read_details(value: Value, lines: list[str]) -> None:
    """The lines vary with the release and the stage, so each is told by its content."""
    places = []
    for line in lines:
        if place := _SOURCE.fullmatch(line):
            places.append(f"{place[1]}:{place[2] or place[3]}  {(place[4] or '').strip()}".strip())
        elif line.startswith((": (<", ": ()")):
            if text_types.is_kernel_line(line):
                value.kernel_inputs, value.kernel_outputs = text_types.parse_kernel_line(line[2:])
            elif value.type == UNTYPED and not value.arg_types:
                value.arg_types, value.type = text_types.parse_type_line(line[2:])
        elif scope := _SCOPE.fullmatch(line):
            value.scope = scope[1]
        elif (name := _FULL_NAME.fullmatch(line)) and "/" in name[1] and ") -> (" not in line:
            # Some 1.x files give the bare scope where others give the full name.
            is_full = line.startswith("#") or re.search(r"-op\d+$", name[1])
            value.name = name[1] if is_full else ""
            value.scope = name[1].rpartition("/")[0] if is_full else name[1]
    value.source_lines = tuple(dict.fromkeys(places))


def _error_text(preamble: list[str]) -> str:
    """The first paragraph that is neither a banner nor a heading."""
    if not any(FAILURE_BANNER in line for line in preamble):
        return ""
    text = "\n".join("" if line.startswith(("#", "-")) else line for line in preamble)
    return text.strip().partition("\n\n")[0]


@contextmanager
def _at(line: int) -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        error.line = error.line or line
        raise
