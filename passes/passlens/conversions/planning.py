"""Which conversions lead from one description of a tensor to another.

A conversion changes only the device side. These functions are pure, so a plan can be priced
without being carried out.
"""

from functools import lru_cache
from typing import Any, NamedTuple

from passlens.conversions.agreement import mismatch, needs_transdata, same_memory_layout
from passlens.conversions.strategy import Strategy
from passlens.ir import Attrs, Port, formats, freeze
from passlens.ir.device_shapes import needs_padding, pad_shape
from passlens.ir.dtypes import bit_width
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
    return _hop("Cast", have, have.with_device_dtype(dtype), attrs)


def transdata_hop(have: Port, want: Port) -> Hop:
    before, after = have.physical, want.physical
    attrs: dict[str, Any] = {"src_format": before.format, "dst_format": after.format}
    if (groups := max(before.groups, after.groups)) > 1:
        attrs["groups"] = groups
    op = "TransDataRNN" if {before.format, after.format} & formats.RNN else "TransData"
    return _hop(op, tensor_of(have), tensor_of(want), attrs)


@lru_cache(maxsize=8192)
def packing(want: Port, dtype: str | None) -> tuple[Hop, ...]:
    """From the default layout into that of `want`: a TransData, after a Reshape if it is short."""
    want = want.with_device_dtype(dtype)
    plain, padded = _plain_sides(want)
    return *_reshape(plain, padded), transdata_hop(padded, want)


@lru_cache(maxsize=8192)
def unpacking(have: Port, dtype: str | None) -> tuple[Hop, ...]:
    """From the layout of `have` to the default: a TransData, then a Reshape if it is short."""
    have = have.with_device_dtype(dtype)
    plain, padded = _plain_sides(have)
    return transdata_hop(have, padded), *_reshape(padded, plain)


@lru_cache(maxsize=8192)
def plan(strategy: Strategy, have: Port, want: Port, at_run_time: bool = True) -> tuple[Hop, ...]:
    """The conversions that a strategy leaves on an edge; none if its ends agree."""
    if mismatch(have, want) is None:
        return ()
    source, target = have.physical.dtype, want.physical.dtype
    if source is None or target is None:
        return _layout_plan(have, want, source or target)
    return _PLANNERS[strategy](have, want, at_run_time)


def _on_mismatch(have: Port, want: Port, at_run_time: bool) -> tuple[Hop, ...]:
    """At run time a TransData works on the narrower dtype. A weight is laid out first, as in GE."""
    source, target = have.physical.dtype, want.physical.dtype
    if source == target:
        return _layout_plan(have, want, source)
    if at_run_time and (bit_width(target) or 0) < (bit_width(source) or 0):
        return cast_hop(have, target), *_layout_plan(have, want, target)
    layout = _layout_plan(have, want, source)
    return *layout, cast_hop(layout[-1].want if layout else have, target)


def _wrap_and_cancel(have: Port, want: Port, at_run_time: bool) -> tuple[Hop, ...]:
    """Each kernel is cast to and from the model's dtype, which is what a TransData works on."""
    source, model, target = have.physical.dtype, have.dtype, want.physical.dtype
    if model is None:
        return _on_mismatch(have, want, at_run_time)
    before = () if source == model else (cast_hop(have, model),)
    after = () if target == model else (cast_hop(want.with_device_dtype(model), target),)
    return *before, *_layout_plan(have, want, model), *after


_PLANNERS = {Strategy.ON_MISMATCH: _on_mismatch, Strategy.WRAP_AND_CANCEL: _wrap_and_cancel}
"""Each is given ends that disagree, and whose device dtypes are known."""


def _layout_plan(have: Port, want: Port, dtype: str | None) -> tuple[Hop, ...]:
    """Plan the change of layout. From one packed format to another it takes two steps."""
    if same_memory_layout(have, want):
        return ()
    unpack = unpacking(have, dtype) if needs_transdata(have) else ()
    pack = packing(want, dtype) if needs_transdata(want) else ()
    if len(unpack) == len(pack) == 2 and unpack[1].have == pack[0].want:
        return unpack[0], pack[1]
    return *unpack, *pack


def _plain_sides(packed: Port) -> tuple[Port, Port]:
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


def _reshape(have: Port, want: Port) -> tuple[Hop, ...]:
    return () if have is want else (_hop("Reshape", have, want, {"shape": want.shape}),)


def _hop(op: str, have: Port, want: Port, attrs: dict[str, Any]) -> Hop:
    if not is_static(have.shape):
        attrs["is_dynamic_shape"] = True
    return Hop(op, have, want, freeze(attrs))
