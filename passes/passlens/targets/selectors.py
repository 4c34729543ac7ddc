"""The format selectors of today's compiler, where they differ from the rules in patterns.py."""

from math import prod

from passlens.ir import Port
from passlens.ir.device_shapes import CUBE, named_dims
from passlens.ir.shapes import is_static
from passlens.targets import refusals
from passlens.targets.operands import Request
from passlens.targets.refusals import Refusal

# The axes that each format cuts into blocks. The last is cut by C0, and one before it by 16.
BLOCKED_AXES = {"NC1HWC0": "C", "NDC1HWC0": "C", "FRACTAL_Z": "NC", "C1HWNCoC0": "NC"}

_UNIFIED_BUFFER = 192 * 1024
"""In bytes, on the 910B. The other chips have somewhat more."""


def blocked_sizes(port: Port, format: str, axes: str | None = None) -> tuple[int, ...] | None:
    """The sizes that the format cuts into blocks; None if the rank is not the format's own."""
    shape = port.shape or ()
    if format == "FRACTAL_NZ":
        return shape[-2:] if len(shape) >= 2 else None
    if len(shape) != (5 if format == "NDC1HWC0" else 4):
        return None
    dims = named_dims(shape, port.format, format)
    return tuple(dims[axis] for axis in axes or BLOCKED_AXES[format])


def axis_names(port: Port) -> str:
    """Name the axes of a tensor of rank 4 or 5."""
    usual = "NCDHW" if len(port.shape or ()) == 5 else "NCHW"
    return port.logical_format if sorted(port.logical_format) == sorted(usual) else usual


def broadcast(request: Request, ports: list[Port], format: str, c0: int) -> Refusal | None:
    shapes = list(dict.fromkeys(port.shape or () for port in ports))
    has_scalar = len(ports) < len(request.positions)
    if has_scalar and not all(fills_blocks(port, format, c0) for port in ports):
        return refusals.scalar_fills_padding(format=format, shape=shapes[0])
    if len(shapes) == 1 and is_static(shapes[0]):
        return None
    blocked = {blocked_sizes(port, format) for port in ports}
    needs_static = format == "FRACTAL_Z" and not all(map(is_static, shapes))
    if needs_static or len(blocked) > 1 or not is_static(blocked.pop()):
        return refusals.cannot_broadcast(format=format, shapes=shapes)
    return None


def reduce(request: Request, ports: list[Port], format: str, c0: int) -> Refusal | None:
    source = ports[0]
    shape = source.shape or ()
    if request.axes is None:
        return refusals.no_axes()
    cut = reduced_blocks(request, source, format)
    if format == "FRACTAL_NZ":
        is_safe = not cut or fills_blocks(source, format, c0)
        return None if is_safe else refusals.reduces_tiled_dim()
    is_filter = len(BLOCKED_AXES[format]) > 1
    if len(shape) != (5 if format == "NDC1HWC0" else 4) or (is_filter and not request.keeps_dims):
        return refusals.reduction_rank(format=format)
    if cut and format != "NC1HWC0":
        return refusals.reduces_blocked_axis(format=format, axis=cut[0])
    if not request.keeps_dims and not _fits_buffer(shape, request.axes):
        return refusals.reduction_too_large(format=format)
    return None


def reduced_blocks(request: Request, source: Port, format: str) -> list[str]:
    """Name the reduced axes that the format cuts into blocks. With any, the result is plain."""
    rank, axes = len(source.shape or ()), request.axes or ()
    if format == "FRACTAL_NZ":
        return [str(axis) for axis in axes if axis >= rank - 2]
    names = axis_names(source)
    return [names[axis] for axis in axes if names[axis] in BLOCKED_AXES[format]]


def fills_blocks(port: Port, format: str, c0: int) -> bool:
    sizes = blocked_sizes(port, format)
    if sizes is None or not is_static(sizes):
        return False
    return sizes[-1] % c0 == 0 and all(size % CUBE == 0 for size in sizes[:-1])


def _fits_buffer(shape: tuple[int, ...], axes: tuple[int, ...]) -> bool:
    reduced = prod(shape[axis] for axis in axes)
    kept = prod(size for axis, size in enumerate(shape) if axis not in axes)
    return is_static(shape) and 2 * 2 * (reduced + kept) < _UNIFIED_BUFFER  # twice, in float16
