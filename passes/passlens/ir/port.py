"""One end of an edge. The producer and each consumer describe the tensor for themselves."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from passlens.ir import formats
from passlens.ir.attrs import NO_ATTRS, Attrs
from passlens.ir.device_shapes import CUBE, Blocking, default_c0, device_shape
from passlens.ir.dtypes import NON_TENSORS, bit_width, short_name
from passlens.ir.shapes import Shape, element_count, shape_text

Ranges = tuple[tuple[int, int], ...]
"""(low, high) pairs; a high of -1 is unbounded."""


class Device(Struct, frozen=True, cache_hash=True, omit_defaults=True, gc=False):
    """How a tensor sits in device memory."""

    dtype: str | None
    format: str
    shape: Shape | None = None
    c0: int | None = None
    groups: int = 1
    reshape_type: str = ""

    @property
    def byte_size(self) -> int | None:
        """The size with padding; None if the shape is dynamic or the dtype has no size."""
        count, bits = element_count(self.shape), bit_width(self.dtype)
        return None if count is None or bits is None else -(-count * bits // 8)

    def __str__(self) -> str:
        return f"{self.format} {short_name(self.dtype)}"


class Port(Struct, frozen=True, cache_hash=True, omit_defaults=True, gc=False):
    """A tensor as the model means it, and, once a kernel is chosen, as the device holds it."""

    dtype: str | None = None
    shape: Shape | None = None
    format: str | None = None
    device: Device | None = None
    shape_range: Ranges | None = None
    value_range: Ranges | None = None
    attrs: Attrs = NO_ATTRS

    @property
    def physical(self) -> Device:
        """The side that applies: the device's, or else the logical one."""
        return self.device or Device(self.dtype, self.logical_format, self.shape)

    @property
    def logical_format(self) -> str:
        return self.format or formats.plain_format(self.shape)

    @property
    def is_tensor(self) -> bool:
        return self.dtype not in NON_TENSORS

    @property
    def is_default(self) -> bool:
        """Whether the elements are in their logical order: MindSpore's DefaultFormat."""
        if self.device is None or self.device.format == (logical := self.logical_format):
            return self.format not in formats.PACKED
        return self.device.format == "ND" or {self.device.format, logical} <= formats.COMMON

    def replace(self, **changes: Any) -> "Port":
        return replace(self, **changes)

    def with_device(self, device: Device | None) -> "Port":
        return self if device == self.device else _with_device(self, device)

    def with_device_dtype(self, dtype: str | None) -> "Port":
        """The same layout, C0 included, holding another dtype."""
        side = self.device
        if side is not None and side.dtype == dtype:
            return self
        return self.with_device(replace(self.physical, dtype=dtype))

    def laid_out(
        self,
        format: str,
        dtype: str | None = None,
        *,
        c0: int | None = None,
        groups: int = 1,
        reshape_type: str = "",
        sizes: Mapping[str, Any] = NO_ATTRS,
    ) -> "Port":
        """Return this port with a device side in `format`, or raise `FormatError`.

        `sizes` holds the `input_size` and `hidden_size` that the two RNN formats need.
        """
        dtype = dtype or self.dtype
        if format == formats.DEFAULT or format == self.logical_format:
            return self.with_device(Device(dtype, self.logical_format, self.shape))
        c0 = None if format in formats.PLAIN else c0 or default_c0(dtype)
        blocking = Blocking(c0 or CUBE, groups)
        if format in formats.RNN:
            rnn_sizes = (sizes.get(key, CUBE) for key in ("input_size", "hidden_size"))
            blocking = Blocking(CUBE, 1, *rnn_sizes)
        is_misfit = self.shape is not None and len(reshape_type) != len(self.shape)
        if is_misfit or format in formats.UNPADDED:
            reshape_type = ""
        shape = device_shape(self.shape, self.format, format, blocking, reshape_type)
        return self.with_device(Device(dtype, format, shape, c0, groups, reshape_type))

    def __str__(self) -> str:
        return _text_of(self.physical)


@lru_cache(maxsize=8192)
def _with_device(port: Port, device: Device | None) -> Port:
    # A model repeats a few descriptions thousands of times; the cache makes them one object.
    return replace(port, device=device)


@lru_cache(maxsize=8192)
def _text_of(side: Device) -> str:
    return f"{side} {shape_text(side.shape)}"
