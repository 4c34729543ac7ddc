"""One conversion, described before it is in any graph. It changes only the device side."""

from functools import lru_cache
from typing import Any, NamedTuple

from passlens.ir import Attrs, Port, formats, freeze
from passlens.ir.device_shapes import needs_padding, pad_shape
from passlens.ir.shapes import has_rank, is_static


class Hop(NamedTuple):
    """One conversion node, before it is in any graph."""

    op: str
    have: Port
    want: Port
    attrs: Attrs


@lru_cache(maxsize=8192)
def tensor_of(port: Port) -> Port:
    """The port without its attributes and value range."""
    return Port(port.dtype, port.shape, port.format, port.device, port.shape_range)


@lru_cache(maxsize=8192)
def cast_hop(have: Port, dtype: str | None) -> Hop:
    """Plan a Cast, in the format that the tensor is in."""
    have = tensor_of(have).with_device(have.physical)
    attrs = {"dst_type": dtype, "is_backend_cast": True}
    return make_hop("Cast", have, have.with_device_dtype(dtype), attrs)


def transdata_hop(have: Port, want: Port) -> Hop:
    before, after = have.physical, want.physical
    attrs: dict[str, Any] = {"src_format": before.format, "dst_format": after.format}
    if (groups := max(before.groups, after.groups)) > 1:
        attrs["groups"] = groups
    op = "TransDataRNN" if {before.format, after.format} & formats.RNN else "TransData"
    return make_hop(op, tensor_of(have), tensor_of(want), attrs)


def plain_sides(packed: Port) -> tuple[Port, Port]:
    """The tensor in its default layout, and the same lifted to the rank that its format needs."""
    side, plain = packed.physical, tensor_of(packed)
    if plain.logical_format in formats.PACKED:
        plain = plain.replace(format=formats.plain_format(plain.shape))
    plain = plain.laid_out(formats.DEFAULT, side.dtype)
    if not has_rank(packed.shape) or not needs_padding(side.format, len(packed.shape)):
        return plain, plain
    shape = pad_shape(packed.shape, side.format, side.reshape_type)
    ranges = None
    if packed.shape_range and len(packed.shape_range) == len(packed.shape):
        bounds = zip(*packed.shape_range, strict=True)
        low, high = (pad_shape(bound, side.format, side.reshape_type) for bound in bounds)
        ranges = tuple(zip(low, high, strict=True))
    padded = Port(packed.dtype, shape, "NCDHW" if len(shape) == 5 else "NCHW", shape_range=ranges)
    return plain, padded.laid_out(formats.DEFAULT, side.dtype)


def reshape_hops(have: Port, want: Port) -> tuple[Hop, ...]:
    return () if have is want else (make_hop("Reshape", have, want, {"shape": want.shape}),)


def make_hop(op: str, have: Port, want: Port, attrs: dict[str, Any]) -> Hop:
    if not is_static(have.shape):
        attrs["is_dynamic_shape"] = True
    return Hop(op, have, want, freeze(attrs))
