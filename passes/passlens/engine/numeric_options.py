"""The options of the numeric check."""

import base64
import io
import math
import os
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from passlens.errors import UsageError, unknown_name
from passlens.ir.constant import Array

FIELD = "check_numerics"
_NPY_ERRORS = (ValueError, TypeError, SyntaxError, TokenError, EOFError, MemoryError, OverflowError)


def _about(title: str, description: str) -> Meta:
    return Meta(title=title, description=description)


class NumericOptions(Struct, frozen=True, kw_only=True):
    """Each bound is a share of the compared tensor's largest magnitude."""

    # Each field is also a flag and a field of a request, with this description and default.
    seed: Annotated[int, _about("Seed", "For random inputs and stand-in weights.")] = 0
    fp32_bound: Annotated[
        float, _about("fp32 bound", "The error allowed to a reassociating step in fp32.")
    ] = 1e-4
    fp16_bound: Annotated[
        float, _about("fp16 bound", "The error allowed to a reassociating step in fp16.")
    ] = 1e-2
    warn_above: Annotated[
        float, _about("Warn above", "The error at which a precision-changing step warns.")
    ] = 1e-2
    max_error: Annotated[
        float | None,
        _about("Max error", "Exit with 1 unless each output is finite and measured within this."),
    ] = None
    inputs: Annotated[
        dict[str, bytes],
        _about("Inputs", "An input's values: a .npy file. In JSON, base64 or nested lists."),
    ] = {}

    def arrays(self) -> dict[str, Array]:
        return {name: read_npy(data, f"input '{name}'") for name, data in self.inputs.items()}


def numeric_options(
    given: bool | Mapping[str, Any] | NumericOptions | None,
) -> NumericOptions | None:
    """Check the given options. The result is None if the check is switched off.

    An input is an array, nested lists, a path object, or a .npy file's content as bytes or in
    base64. A str is never a path, so a request cannot make a server read one.
    """
    if given is None or isinstance(given, bool):
        return NumericOptions() if given else None
    if isinstance(given, NumericOptions):
        return given
    if not isinstance(given, Mapping):
        raise UsageError(f"{FIELD} must be true, false or a table of options", field=FIELD)
    fields = {key: value for key, value in given.items() if value is not None}
    for key, value in fields.items():
        if key not in NumericOptions.__struct_fields__:
            known = NumericOptions.__struct_fields__
            raise UsageError(unknown_name("numeric option", str(key), known), field=FIELD)
        if wanted := _unmet_requirement(key, value):
            raise UsageError(f"{key} must be {wanted}", field=FIELD)
    inputs = {name: _as_npy(name, value) for name, value in fields.pop("inputs", {}).items()}
    return NumericOptions(**fields, inputs=inputs)


def _unmet_requirement(key: str, value: Any) -> str | None:
    if key == "inputs":
        return None if isinstance(value, Mapping) else "a table from input names to values"
    if key == "seed":
        return None if type(value) is int and 0 <= value < 2**32 else "a whole number below 2^32"
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return None if is_number and 0 <= value < math.inf else "a finite number, 0 or more"


def _as_npy(name: str, value: Any) -> bytes:
    what = f"input '{name}'"
    if isinstance(value, os.PathLike):
        what = f"{Path(value).name}, given for {what},"
        try:
            value = Path(value).read_bytes()
        except OSError as error:
            raise UsageError(f"{what} cannot be read: {error.strerror}", field=FIELD) from None
    elif isinstance(value, str):
        try:
            value = base64.b64decode(value, validate=True)
        except ValueError:
            message = f"{what} must be numbers, or a .npy file in base64; text is never a path"
            raise UsageError(message, field=FIELD) from None
    if isinstance(value, bytes):
        read_npy(value, what)
        return value
    try:
        array = np.asarray(value)
    except ValueError:
        raise UsageError(f"{what} has rows of different lengths", field=FIELD) from None
    if array.dtype.type.__module__.startswith("ml_dtypes"):
        array = array.astype(np.float32)  # .npy has no name for bfloat16 and similar dtypes
    file = io.BytesIO()
    np.save(file, _numbers(array, what), allow_pickle=False)
    return file.getvalue()


def read_npy(data: bytes, what: str) -> Array:
    if not data.startswith(np.lib.format.MAGIC_PREFIX):
        raise UsageError(f"{what} is no .npy file; write one with numpy.save", field=FIELD)
    try:
        return _numbers(np.lib.format.read_array(io.BytesIO(data), allow_pickle=False), what)
    except _NPY_ERRORS as error:
        is_pickle = "allow_pickle" in str(error) and "Object" in str(error)
        problem = "holds pickled objects, which are never loaded" if is_pickle else "is damaged"
        raise UsageError(f"{what} {problem}", field=FIELD) from None


def _numbers(array: Array, what: str) -> Array:
    if array.dtype.kind not in "biufc":
        raise UsageError(f"{what} must hold only numbers", field=FIELD)
    return array
