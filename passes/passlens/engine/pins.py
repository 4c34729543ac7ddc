"""The pin that applies to a node: the one for its name, or else the last pattern that fits."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from passlens.conversions.kinds import is_conversion, is_kernel
from passlens.engine.settings import Pin, Settings
from passlens.ir import Graph, Node, Port, formats
from passlens.ir.dtypes import is_float
from passlens.targets.compiler_ops import compiler_op

BY_TYPE = "OpType::"


def is_pattern(key: str) -> bool:
    return key.startswith(BY_TYPE) or "*" in key or "?" in key


def pin_of(settings: Settings, graph: Graph, node: Node) -> Pin | None:
    if pin := settings.pins.get(node.name):
        return pin
    for pattern in reversed(settings.pin_patterns):
        if matches(pattern, pin := settings.pins[pattern], graph, node):
            return pin
    return None


def matches(pattern: str, pin: Pin, graph: Graph, node: Node) -> bool:
    """Whether a pattern takes the node. It never turns integers into floats, or the reverse."""
    if not is_kernel(node) or not node.ports or (node.inserted_by and is_conversion(node)):
        return False
    if pin.dtype and is_float(pin.dtype) != is_float(node.ports[0].dtype or "float32"):
        return False
    names = (node.name, *node.original_names)
    if pattern.startswith(BY_TYPE):
        pattern, names = pattern.removeprefix(BY_TYPE), (node.op, compiler_op(graph, node))
    # Node names hold brackets, so those stand for themselves.
    return any(fnmatchcase(name, pattern.replace("[", "[[]")) for name in names)


def ineffective_overrides(settings: Settings, last: Graph) -> Iterator[tuple[str | None, str]]:
    """Find the pins and input shapes that had no effect on a run's last graph, by node name."""
    for name, pin in settings.pins.items():
        if name in settings.pin_patterns:
            nodes = (node for node in last if matches(name, pin, last, node))
            if not any(_obeys(port, pin) for node in nodes for port in node.ports):
                yield None, f"{name} is pinned to {pin}, but no node of the result obeys that."
        elif name not in last:
            yield name, f"{name} is pinned to {pin}, but a pass removed it."
        elif not any(_obeys(port, pin) for port in last[name].ports):
            yield name, f"{name} is pinned to {pin}, but no pass chose its kernel after that."
    for name, shape in settings.shapes.items():
        if name in settings.atc.aipp:
            continue
        if name in last and all(port.shape != shape for port in last[name].outputs):
            yield name, f"{name} was given a shape, but infer-shapes did not visit it after that."


def _obeys(port: Port, pin: Pin) -> bool:
    is_plain = pin.format == formats.DEFAULT or pin.format in formats.COMMON
    has_format = pin.format in (None, port.physical.format) or (is_plain and port.is_default)
    return has_format and pin.dtype in (None, port.physical.dtype)
