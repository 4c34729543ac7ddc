"""Changing a port's dtype and shape, and keeping the rest of it consistent."""

from functools import lru_cache
from typing import Literal

from msgspec.structs import replace

from passlens.ir import NO_ATTRS, UNKNOWN_RANK, Attrs, Port, Shape
from passlens.ir.dtypes import short_name
from passlens.ir.formats import COMMON, PLAIN, RNN, plain_format
from passlens.ir.shapes import element_count, has_rank, is_static, shape_text
from passlens.ops.inference import KNOWN_VALUE
from passlens.ops.onnx_types import contents
from passlens.ops.site import Values

Trust = Literal["all", "dynamic", "rank"]
"""How far an old shape may fill the gaps in an inferred one: wholly; only if it has unknown dims
itself, as a static one must be stale; or with its rank alone."""


@lru_cache(maxsize=8192)
def copied(source: Port, target: Port) -> Port:
    """Copy dtype, shape, shape range and known values along an edge. Formats are not copied."""
    if source.dtype is None and not has_rank(source.shape):
        return target if target.shape is not None else completed(target)
    if (
        target.dtype
        and target.dtype != source.dtype
        and not (source.is_tensor and target.is_tensor)
    ):
        return target
    shape = target.shape if source.shape is None or _has_own_view(source, target) else source.shape
    # A kernel was chosen for the dtype that its port has, and a Cast between may be gone.
    dtype = (target.device and target.dtype) or source.dtype or target.dtype
    port = _retyped(target, dtype, shape, source.format)
    return _with_extras(port, source, source.attrs.get(KNOWN_VALUE))


@lru_cache(maxsize=8192)
def settled(old: Port, inferred: Port, values: Values | None, trust: Trust) -> Port:
    """Merge what a rule inferred for an output with what the output had before."""
    if old.dtype == "none" or (old.dtype and old.is_tensor != inferred.is_tensor):
        return old
    dtype = inferred.dtype or old.dtype
    if not inferred.is_tensor:
        return _with_extras(old.replace(dtype=dtype, shape=None), inferred, None)
    shape = _refined(inferred.shape, old.shape, trust)
    if inferred.shape_range is None and shape == old.shape:
        inferred = inferred.replace(shape_range=old.shape_range)
    format = inferred.format if inferred.format not in COMMON else None
    return _with_extras(_retyped(old, dtype, shape, format), inferred, values)


@lru_cache(maxsize=8192)
def completed(port: Port) -> Port:
    """Give a port that has no rule an unknown rank or a plain format, if the file has none."""
    if not port.is_tensor or (port.shape is not None and port.format):
        return port
    return _retyped(port, port.dtype, UNKNOWN_RANK if port.shape is None else port.shape, None)


def reshaped(port: Port, shape: Shape) -> Port:
    """Replace a port's shape, and drop the ranges and values that came from the old one."""
    return _with_extras(_retyped(port, port.dtype, shape, None), Port(), None)


@lru_cache(maxsize=8192)
def describe(port: Port) -> str:
    """The logical type, as in `f32[1,3,-1,-1]`."""
    if not port.is_tensor:
        return short_name(port.dtype)
    return short_name(port.dtype) + shape_text(port.shape)


@lru_cache(maxsize=8192)
def is_dynamic(port: Port) -> bool:
    return port.is_tensor and port.shape is not None and not is_static(port.shape)


def _has_own_view(source: Port, target: Port) -> bool:
    """Whether the reader rightly sees the same elements in another shape.

    It does where a compiler dropped a Reshape, or where only one end is written as packed.
    """
    if not is_static(target.shape) or not is_static(source.shape):
        return False
    if source.logical_format != target.logical_format and not (
        {source.logical_format, target.logical_format} <= PLAIN
    ):
        return bool(target.shape)
    is_same_size = element_count(source.shape) == element_count(target.shape)
    is_compiled = bool(source.device or target.device)
    return is_compiled and is_same_size and len(source.shape) != len(target.shape)


def _refined(new: Shape | None, old: Shape | None, trust: Trust) -> Shape:
    is_trusted = trust == "all" or (trust == "dynamic" and not is_static(old))
    if not has_rank(new):
        if not has_rank(old) or (new is not None and not is_trusted):
            return UNKNOWN_RANK
        return old if is_trusted else (-1,) * len(old) or UNKNOWN_RANK
    if not is_trusted or not has_rank(old) or len(old) != len(new):
        return new
    pairs = list(zip(new, old, strict=True))
    if any(min(pair) >= 0 and pair[0] != pair[1] for pair in pairs):
        return new
    return tuple(map(max, pairs))


def _retyped(port: Port, dtype: str | None, shape: Shape | None, format: str | None) -> Port:
    """Set a port's dtype and shape. `format` is used only if the port has none of its own."""
    is_implied = bool(port.shape) and port.format == plain_format(port.shape)
    changes_rank = len(port.shape or ()) != len(shape or ())
    if port.format and not (is_implied and changes_rank):
        format = port.format
    elif format is None and shape is not None:
        format = plain_format(shape)
    new = port.replace(dtype=dtype, shape=shape, format=format)
    if port.shape and shape != port.shape:
        new = new.replace(value_range=None)
    return _with_device_following(port, new) if port.device and new != port else new


def _with_device_following(old: Port, new: Port) -> Port:
    side = old.physical
    dtype = new.dtype if side.dtype in (old.dtype, None) else side.dtype
    if old.shape == new.shape or old.shape is None or side.format in RNN:
        # The RNN formats hold weights, whose shapes no input decides.
        return new.with_device(replace(side, dtype=dtype))
    format = new.logical_format if side.format == old.logical_format else side.format
    return new.laid_out(
        format, dtype, c0=side.c0, groups=side.groups, reshape_type=side.reshape_type
    )


def _with_extras(port: Port, source: Port, values: Values | None) -> Port:
    """Give a port the shape range and element type of `source`, and these known values."""
    extras = contents(source) | ({} if values is None else {KNOWN_VALUE: values})
    attrs = Attrs({**port.attrs.without(KNOWN_VALUE), **extras}) or NO_ATTRS
    return port.replace(shape_range=source.shape_range, attrs=attrs)
