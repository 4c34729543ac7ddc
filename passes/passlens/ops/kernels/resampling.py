"""ONNX's Resize and Upsample, one axis at a time, with coordinates in float32 as in runtimes."""

from collections.abc import Callable

import numpy as np

from passlens.ir.constant import Array
from passlens.ops.shape_rules.onnx_sizes import resampling
from passlens.ops.site import Site

_MAPPINGS = ("asymmetric", "align_corners", "half_pixel", "pytorch_half_pixel")
_TIE = 1e-6
"""A coordinate this near to the middle of two elements lies on it."""
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda at: np.ceil(at.astype(float) - 0.5 - _TIE),
    "round_prefer_ceil": lambda at: np.floor(at.astype(float) + 0.5 + _TIE),
}


def resample(version: int, site: Site, x: Array, *_: Array | None) -> Array | None:
    """Return None for the rarer modes, which are left to `onnx.reference`."""
    mode, is_old = site.attr("mode", "nearest"), version < 11
    mapping = site.attr("coordinate_transformation_mode", "asymmetric" if is_old else "half_pixel")
    is_linear = mode == "linear" and x.dtype.kind == "f" and not site.flag("antialias")
    if mapping not in _MAPPINGS or not (is_linear or mode == "nearest"):
        return None
    axes = resampling(site)
    if all(size == x.shape[axis] for axis, (size, _) in axes.items()):
        return x
    for axis, (size, scale) in axes.items():
        if scale == 1:
            continue
        last = x.shape[axis] - 1
        at = _coordinates(mapping, x.shape[axis], size, scale).clip(0, last)
        if is_linear:
            below = at.astype(int)
            share = (at - np.floor(at)).reshape(-1, *[1] * (x.ndim - axis - 1))
            x = (
                x.take(below, axis) * (1 - share)
                + x.take(np.minimum(below + 1, last), axis) * share
            )
        else:
            old_rounding = "ceil" if scale < 1 else "floor"
            rounding = old_rounding if is_old else site.attr("nearest_mode", "round_prefer_floor")
            x = x.take(_ROUNDINGS[rounding](at).astype(int), axis)
    return x


def _coordinates(mapping: str, old: int, new: int, scale: np.float32) -> Array:
    """Where each element of the output lies in the input."""
    at = np.arange(new, dtype=np.float32)
    if mapping == "asymmetric" or (new == 1 and mapping != "half_pixel"):
        return at / scale
    return at * (old - 1) / (new - 1) if mapping == "align_corners" else (at + 0.5) / scale - 0.5
