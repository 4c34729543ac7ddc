"""Op patterns: the rules that fill in the formats which a kernel table leaves open.

Each rule gives its objection to a format or None if it has none.
"""

from collections.abc import Callable

from passlens.ir import Port, Shape
from passlens.ir.device_shapes import CUBE
from passlens.ir.shapes import has_rank, is_static
from passlens.targets import refusals, selectors
from passlens.targets.operands import Request
from passlens.targets.refusals import Refusal
from passlens.targets.selectors import BLOCKED_AXES, axis_names, blocked_sizes
from passlens.targets.table import OpKernels, Pattern, Target

PATTERN_FORMATS = ("NC1HWC0", "FRACTAL_Z", "C1HWNCoC0", "FRACTAL_NZ", "NDC1HWC0")
"""The packed formats that the rules know, in the order in which they are offered."""

Rule = Callable[[Request, list[Port], str, int], Refusal | None]


def objection(
    target: Target, entry: OpKernels, request: Request, format: str, c0: int
) -> Refusal | None:
    """Why an op's pattern does not let it work in a packed format."""
    pattern = entry.pattern
    ports = [request.ports[position] for position in request.positions]
    ports = [port for port in ports if not stays_default(pattern, request, port)]
    if not ports:
        return refusals.scalars_only()
    if not all(has_rank(port.shape) for port in ports):
        return refusals.unknown_rank()
    rank = max(len(_shape(port)) for port in ports)
    is_3d = format == "NDC1HWC0"
    fits = rank == 5 if is_3d else rank >= 2 if format == "FRACTAL_NZ" else rank <= 4
    if not fits or (rank == 1 and format != "NC1HWC0"):
        return refusals.wrong_rank(format=format, rank=rank)
    if format == "NC1HWC0" and _is_waived(entry, request, ports):
        return None
    if format == "FRACTAL_NZ" and "whole-tiles" in entry.variants:
        padded = (port for port in ports if not selectors.fills_blocks(port, format, c0))
        if port := next(padded, None):
            return refusals.padded_tiles(shape=_shape(port))
    shapes = {port.shape for port in ports}
    if "any-scalar" in entry.variants and len(shapes) == 1 and is_static(shapes.pop()):
        return None
    return (_GE_RULES if target.compiler == "ge" else _RULES)[pattern](request, ports, format, c0)


def _is_waived(entry: OpKernels, request: Request, ports: list[Port]) -> bool:
    """Whether a variant of the pattern allows NC1HWC0 whatever the channel counts are."""
    if not entry.variants or any(len(_shape(port)) != 4 for port in ports):
        return False
    if "unaligned-concat" in entry.variants and request.op == "Concat":
        return all(is_static(blocked_sizes(port, "NC1HWC0")) for port in ports)
    return "any-channels" in entry.variants and len(ports) == len(request.positions)


def stays_default(pattern: Pattern, request: Request, port: Port) -> bool:
    """Whether a port is a scalar beside tensors, which a packed kernel takes as it is."""
    if pattern == "broadcast" and port.shape == (1,):
        return any(other.shape != (1,) for other in request.ports)
    return port.shape == ()


def _shape(port: Port) -> Shape:
    return port.shape or ()


def _broadcast(request: Request, ports: list[Port], format: str, c0: int) -> Refusal | None:
    shapes = list(dict.fromkeys(_shape(port) for port in ports))
    if len(ports) < len(request.positions):
        sizes = blocked_sizes(ports[0], format, "N" if format == "C1HWNCoC0" else None)
        if sizes is None or any(size % CUBE for size in sizes):
            return refusals.scalar_fills_padding(format=format, shape=shapes[0])
    if len(shapes) == 1 and is_static(shapes[0]):
        return None
    blocked = {blocked_sizes(port, format) for port in ports}
    if format == "FRACTAL_Z" or len(blocked) > 1 or not is_static(blocked.pop()):
        return refusals.cannot_broadcast(format=format, shapes=shapes)
    return None


def _reduce(request: Request, ports: list[Port], format: str, c0: int) -> Refusal | None:
    rank = len(_shape(ports[0]))
    if request.axes is None:
        return refusals.no_axes()
    if format == "FRACTAL_NZ":
        is_safe = rank >= 3 and max(request.axes) < rank - 2
        return None if is_safe else refusals.reduces_tiled_dim()
    if rank != 4 or not request.keeps_dims:
        return refusals.reduction_rank(format=format)
    order = axis_names(ports[0])
    cut = [order[axis] for axis in request.axes if order[axis] in BLOCKED_AXES[format]]
    return refusals.reduces_blocked_axis(format=format, axis=cut[0]) if cut else None


def _axis(request: Request, ports: list[Port], format: str, c0: int) -> Refusal | None:
    """Concat, Split and Slice. The shapes tell whether they work along the channels."""
    sizes = [blocked_sizes(port, format) for port in ports]
    if format not in ("NC1HWC0", "NDC1HWC0"):
        return refusals.untested_format(format=format)
    channels = [size[0] for size in sizes if size]
    if len(channels) < len(ports):
        return refusals.short_rank(format=format)
    if len(set(channels)) == 1 and channels[0] > 0 and request.offset == 0:
        return None
    pieces = channels[:-1] if request.op == "Concat" else channels[1:]
    if any(piece < 0 or piece % c0 for piece in pieces):
        return refusals.unaligned_pieces(channels=pieces, c0=c0)
    if request.offset is None or request.offset % c0 or (request.offset < 0 and channels[0] % c0):
        return refusals.unaligned_start(c0=c0)
    return None


def _per_channel(request: Request, ports: list[Port], format: str, c0: int) -> Refusal | None:
    """A feature map with vectors of one value per channel."""
    if format != "NC1HWC0" or len(_shape(ports[0])) != 4:
        return refusals.feature_maps_only()
    return None


_RULES: dict[Pattern, Rule] = {
    "agnostic": lambda *_: None,
    "broadcast": _broadcast,
    "reduce": _reduce,
    "axis": _axis,
    "per-channel": _per_channel,
}
_GE_RULES: dict[Pattern, Rule] = _RULES | {
    "broadcast": selectors.broadcast,
    "reduce": selectors.reduce,
}
