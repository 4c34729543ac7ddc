"""Which device formats GE lets a tensor take from a neighbour, given its origin format."""

from itertools import zip_longest

from passlens.ir import Port
from passlens.targets import refusals
from passlens.targets.operands import Request
from passlens.targets.refusals import Refusal

_UNFIT_ORIGINS = {"NC1HWC0": ("ND", "HWCN"), "NDC1HWC0": ("ND",), "FRACTAL_Z": ("NHWC",)}


def origin_objection(request: Request, ports: tuple[Port, ...]) -> Refusal | None:
    """Why heavy-format propagation never gives a node the row that has these ports."""
    for port, role in zip_longest(ports, request.roles):
        # A vector with one value for each channel has a named axis, whatever its origin format.
        if port.is_default or role in ("per-channel", "bias"):
            continue
        format, origin = port.physical.format, port.logical_format
        is_high_rank_nd = origin == "ND" and len(port.shape or ()) > 2
        if origin in _UNFIT_ORIGINS.get(format, ()) or (format == "FRACTAL_Z" and is_high_rank_nd):
            return refusals.unfit_origin(format=format, origin=origin)
        if 0 in (port.shape or ()):
            return refusals.empty_tensor()
    dtypes = (port.dtype or "" for port in ports if request.op == "Cast")
    if dtype := next((each for each in dtypes if each == "int64" or "complex" in each), None):
        return refusals.plain_cast(dtype=dtype)
    return None
