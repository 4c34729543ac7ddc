"""Op patterns: the rules that fill in the formats which a kernel table leaves open.

Each rule gives its objection to a format as a clause, or None if it has none.
"""

from collections.abc import Callable

from passlens.ir import Port, Shape
from passlens.ir.device_shapes import CUBE, named_dims
from passlens.ir.shapes import has_rank, is_static, shape_text
from passlens.targets.operands import Request
from passlens.targets.table import Pattern

PACKED_FORMATS = ("NC1HWC0", "FRACTAL_Z", "C1HWNCoC0", "FRACTAL_NZ", "NDC1HWC0")

# The axes that each format cuts into blocks.
_BLOCKED_AXES = {"NC1HWC0": "C", "NDC1HWC0": "C", "FRACTAL_Z": "NC", "C1HWNCoC0": "NC"}

Rule = Callable[[Request, list[Port], str, int], str | None]


def objection(pattern: Pattern, request: Request, format: str, c0: int) -> str | None:
    """Why an op of this pattern cannot work in a packed format."""
    ports = [request.ports[position] for position in request.positions]
    ports = [port for port in ports if not stays_default(pattern, request, port)]
    if not ports:
        return "it works on scalars"
    if not all(has_rank(port.shape) for port in ports):
        return "the rank of its tensors is not known"
    rank = max(len(_shape(port)) for port in ports)
    is_3d = format == "NDC1HWC0"
    fits = rank == 5 if is_3d else rank >= 2 if format == "FRACTAL_NZ" else rank <= 4
    if not fits or (rank == 1 and format != "NC1HWC0"):
        return f"{format} does not hold tensors of rank {rank}"
    return _RULES[pattern](request, ports, format, c0)


def stays_default(pattern: Pattern, request: Request, port: Port) -> bool:
    """Whether a port is a scalar beside tensors, which a packed kernel takes as it is."""
    if pattern == "broadcast" and port.shape == (1,):
        return any(other.shape != (1,) for other in request.ports)
    return port.shape == ()


def _shape(port: Port) -> Shape:
    return port.shape or ()


def _blocked_sizes(port: Port, format: str, axes: str | None = None) -> tuple[int, ...] | None:
    """The sizes that the format cuts into blocks; None if the rank is not the format's own."""
    shape = _shape(port)
    if format == "FRACTAL_NZ":
        return shape[-2:] if len(shape) >= 2 else None
    if len(shape) != (5 if format == "NDC1HWC0" else 4):
        return None
    dims = named_dims(shape, port.format, format)
    return tuple(dims[axis] for axis in axes or _BLOCKED_AXES[format])


def _broadcast(request: Request, ports: list[Port], format: str, c0: int) -> str | None:
    shapes = list(dict.fromkeys(_shape(port) for port in ports))
    if len(ports) < len(request.positions):
        sizes = _blocked_sizes(ports[0], format, "N" if format == "C1HWNCoC0" else None)
        if sizes is None or any(size % CUBE for size in sizes):
            return f"a scalar would fill the padding that {format} adds to {shape_text(shapes[0])}"
    if len(shapes) == 1 and is_static(shapes[0]):
        return None
    blocked = {_blocked_sizes(port, format) for port in ports}
    if format == "FRACTAL_Z" or len(blocked) > 1 or not is_static(blocked.pop()):
        listed = " and ".join(map(shape_text, shapes))
        return f"it cannot broadcast {listed} in {format}"
    return None


def _reduce(request: Request, ports: list[Port], format: str, c0: int) -> str | None:
    rank = len(_shape(ports[0]))
    if request.axes is None:
        return "it has no explicit axes"
    if format == "FRACTAL_NZ":
        is_safe = rank >= 3 and max(request.axes) < rank - 2
        return None if is_safe else "it reduces one of the last two dims, which are tiled"
    if rank != 4 or not request.keeps_dims:
        return f"{format} needs a rank of 4 before and after the reduction"
    order = ports[0].logical_format if sorted(ports[0].logical_format) == sorted("NCHW") else "NCHW"
    cut = [order[axis] for axis in request.axes if order[axis] in _BLOCKED_AXES[format]]
    return f"it reduces {cut[0]}, which {format} cuts into blocks" if cut else None


def _axis(request: Request, ports: list[Port], format: str, c0: int) -> str | None:
    """Concat, Split and Slice. The shapes tell whether they work along the channels."""
    sizes = [_blocked_sizes(port, format) for port in ports]
    if format not in ("NC1HWC0", "NDC1HWC0"):
        return f"it is not known to work in {format}"
    channels = [size[0] for size in sizes if size]
    if len(channels) < len(ports):
        return f"{format} needs all its tensors at full rank"
    if len(set(channels)) == 1 and channels[0] > 0 and request.offset == 0:
        return None
    pieces = channels[:-1] if request.op == "Concat" else channels[1:]
    if any(piece < 0 or piece % c0 for piece in pieces):
        counts = ", ".join("?" if piece < 0 else str(piece) for piece in pieces)
        return f"its pieces have {counts} channels, and not every count is a multiple of {c0}"
    if request.offset is None or request.offset % c0 or (request.offset < 0 and channels[0] % c0):
        return f"it is not known to start at a multiple of {c0} channels"
    return None


def _per_channel(request: Request, ports: list[Port], format: str, c0: int) -> str | None:
    """A feature map with vectors of one value per channel."""
    if format != "NC1HWC0" or len(_shape(ports[0])) != 4:
        return "it works packed only on a rank-4 tensor in NC1HWC0"
    return None


_RULES: dict[Pattern, Rule] = {
    "agnostic": lambda *_: None,
    "broadcast": _broadcast,
    "reduce": _reduce,
    "axis": _axis,
    "per-channel": _per_channel,
}
