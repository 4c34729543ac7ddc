"""Which conversions lead from one description of a tensor to another.

These functions are pure, so a plan can be priced without being carried out.
"""

from functools import lru_cache

from passlens.conversions.agreement import mismatch, needs_transdata, same_memory_layout
from passlens.conversions.chains import casts_first, layout_chain
from passlens.conversions.hops import Hop as Hop
from passlens.conversions.hops import cast_hop as cast_hop
from passlens.conversions.hops import plain_sides, reshape_hops
from passlens.conversions.hops import tensor_of as tensor_of
from passlens.conversions.hops import transdata_hop as transdata_hop
from passlens.conversions.strategy import Strategy
from passlens.ir import Port


@lru_cache(maxsize=8192)
def packing(want: Port, dtype: str | None) -> tuple[Hop, ...]:
    """From the default layout into that of `want`: a TransData, after a Reshape if it is short."""
    want = want.with_device_dtype(dtype)
    plain, padded = plain_sides(want)
    return *reshape_hops(plain, padded), transdata_hop(padded, want)


@lru_cache(maxsize=8192)
def unpacking(have: Port, dtype: str | None) -> tuple[Hop, ...]:
    """From the layout of `have` to the default: a TransData, then a Reshape if it is short."""
    have = have.with_device_dtype(dtype)
    plain, padded = plain_sides(have)
    return transdata_hop(have, padded), *reshape_hops(padded, plain)


@lru_cache(maxsize=8192)
def plan(strategy: Strategy, have: Port, want: Port, cast_last: bool = False) -> tuple[Hop, ...]:
    """The conversions that a strategy puts on an edge; none if its ends agree.

    `cast_last` overrides GE's rules for the position of the Cast.
    """
    if mismatch(have, want) is None:
        return ()
    if strategy is Strategy.WRAP_AND_CANCEL:
        return _wrap_and_cancel(have, want)
    source, target = have.physical.dtype, want.physical.dtype
    if source is None or target is None or source == target:
        return layout_chain(have, want, source or target)
    if not cast_last and casts_first(have, want):
        return cast_hop(have, target), *layout_chain(have, want, target)
    return _then_cast(have, layout_chain(have, want, source), target)


def layout_then_cast(have: Port, want: Port) -> tuple[Hop, ...]:
    """Plan as MindSpore does for a parameter that is written back."""
    source, target = have.physical.dtype, want.physical.dtype
    layout = _through_default(have, want, source or target)
    is_cast = mismatch(have, want) and source and target and source != target
    return _then_cast(have, layout, target) if is_cast else layout


def _then_cast(have: Port, layout: tuple[Hop, ...], dtype: str | None) -> tuple[Hop, ...]:
    return *layout, cast_hop(layout[-1].want if layout else have, dtype)


def _wrap_and_cancel(have: Port, want: Port) -> tuple[Hop, ...]:
    """Each kernel is cast to and from the model's dtype, which is what a TransData works on."""
    source, model, target = have.physical.dtype, have.dtype, want.physical.dtype
    if source is None or target is None or model is None:
        return layout_then_cast(have, want)
    before = () if source == model else (cast_hop(have, model),)
    after = () if target == model else (cast_hop(want.with_device_dtype(model), target),)
    return *before, *_through_default(have, want, model), *after


def _through_default(have: Port, want: Port, dtype: str | None) -> tuple[Hop, ...]:
    """Plan MindSpore's change of layout: into the default one, and out of it."""
    if same_memory_layout(have, want):
        return ()
    unpack = unpacking(have, dtype) if needs_transdata(have) else ()
    pack = packing(want, dtype) if needs_transdata(want) else ()
    if len(unpack) == len(pack) == 2 and unpack[1].have == pack[0].want:
        return unpack[0], pack[1]
    return *unpack, *pack
