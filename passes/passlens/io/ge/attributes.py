"""Which of an op's attributes a node keeps, and which of those only do the compiler's accounts."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from passlens.io.ge.model import Tensor
from passlens.io.ge.text_stream import SKIPPED
from passlens.io.ge.weights import small_value
from passlens.ir import NO_ATTRS, Attrs, Port, freeze

_LONGEST_VALUE = 1024
_PLAIN_TYPES = (int, bool, type(None))
_BOOKKEEPING = re.compile(
    r"""_.*  # GE marks most of its private attributes so
    | id | (in|out)put_i | (INPUT|OUTPUT)_IS_VAR | is_(input_const|(first|last|atomic)_node)
    | .*(stream|workspace|_kernelname$|_pattern$|_file_path$).* | event_id | fusion_scope
    | (tvm|tbe|ub|atomic|automic|compile_info|continuous|pass_name)(_.*)? | imply_type
    | op_(para_size|unique_key|def) | output_(alignment|memsize)_vector | core_type_value
    | isCheckSupported | isNeedTransWeight | OwnerGraphIsUnknown | LxFusionOptimized""",
    re.VERBOSE | re.DOTALL,
)


@lru_cache(maxsize=4096)
def is_bookkeeping(key: str) -> bool:
    """Whether a change to this attribute leaves alone what the node computes."""
    return _BOOKKEEPING.fullmatch(key) is not None


def node_attrs(attrs: Mapping[str, Any]) -> Attrs:
    """The attributes, sorted: the order of a protobuf map differs from one dump to the next."""
    return Attrs({key: _kept(attrs[key]) for key in sorted(attrs)}) or NO_ATTRS


def _kept(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN_TYPES:
        return value
    if kind is str:
        return value if len(value) <= _LONGEST_VALUE else SKIPPED
    if kind is list:
        return tuple(map(_kept, value)) if len(value) <= _LONGEST_VALUE else SKIPPED
    if kind is float:
        # Text prints 0.1 where the binary form holds 0.10000000149; both are the same float32.
        return freeze(float(str(np.float32(value))) if abs(value) < 3.4e38 else value)
    if kind is dict:
        return node_attrs(value)
    if kind is Tensor:
        small = small_value(value.data, value.port)
        return str(value.port) if small is None else freeze(small)
    return str(value) if kind is Port else f"({len(value):,} bytes)"
