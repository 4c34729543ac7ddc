"""`register_op`: how a plug-in defines an op, or adds to a known one."""

import dataclasses
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, get_args

from passlens.errors import PassLensError
from passlens.ir import Port
from passlens.ops.definition import OpDef, lookup, renamed, store
from passlens.ops.signature import Parameter, Signature
from passlens.ops.site import ReferenceKernel, ShapeError, ShapeRule, Site, Undecidable, ValueRule
from passlens.ops.values import known_array
from passlens.ops.vocabulary import Family, OperandRole

Infer = Callable[[Sequence[Port | None], Mapping[str, Any]], Sequence[Port]]
Compute = Callable[[Sequence[Any], Mapping[str, Any]], Sequence[Any]]

_PART_NAMES = {
    "family": "family",
    "operands": "operand roles",
    "signature": "signature",
    "shape_rule": "shape rule",
    "value_rule": "value rule",
    "kernel": "kernel",
}


def register_op(
    name: str,
    *,
    family: Family = "other",
    aliases: Iterable[str] = (),
    parameters: Sequence[Parameter] = (),
    infer: Infer | None = None,
    kernel: Compute | None = None,
    values: Compute | None = None,
    operands: Sequence[OperandRole] = (),
    like: str | None = None,
    replace: bool = False,
) -> None:
    """Define an op, or add to a known one under all its spellings.

    An ONNX op outside the standard set is named `domain::Op`. From the inputs and attributes,
    `infer` gives the output ports or raises `ValueError`, `kernel` gives the output arrays for
    the numeric check, and `values` gives them for small inputs that are known before the model
    runs. `operands` has the role of each input. A new op takes what is left out from the op that
    it is `like`. Replacing a part that the op already has warns, unless `replace` is set.
    """
    _check_words(name, "family", [family], Family)
    _check_words(name, "operand role", operands, OperandRole)
    old = _starting_point(name, like)
    given: dict[str, Any] = {
        "family": family != "other" and family,
        "operands": tuple(operands),
        "signature": parameters and Signature(tuple(parameters)),
        "shape_rule": infer and _shape_rule(infer),
        "value_rule": values and _value_rule(values),
        "kernel": kernel and _kernel(kernel),
    }
    parts = {part: value for part, value in given.items() if value}
    added = [each for each in dict.fromkeys(aliases) if each not in (old.name, *old.aliases)]
    if not replace and (replaced := _replaced(lookup(name), parts, added)):
        message = f"register_op('{name}') replaces {' and '.join(replaced)}"
        warnings.warn(f"{message}. Pass replace=True if that is intended.", stacklevel=2)
    if any(parameter.access == "write" for parameter in parameters):
        parts["traits"] = old.traits | {"in-place", "side-effect"}
    if kernel:
        parts["kernel_overrides_onnx"] = True
    for alias in added:
        _release(alias)
    store(dataclasses.replace(old, aliases=(*old.aliases, *added), **parts))


def _check_words(name: str, what: str, words: Iterable[str], allowed: Any) -> None:
    for word in words:
        if word not in get_args(allowed):
            choices = ", ".join(get_args(allowed))
            raise PassLensError(f"op '{name}': unknown {what} '{word}'. Choose from: {choices}")


def _starting_point(name: str, like: str | None) -> OpDef:
    if like is None:
        return lookup(name) if lookup(name).known else OpDef(name)
    if not lookup(like).known:
        raise PassLensError(f"op '{name}' cannot be like '{like}', which is not a known op")
    if lookup(name).known and lookup(name).base != lookup(like).base:
        raise PassLensError(f"op '{name}' is already defined, so it cannot be like '{like}'")
    return lookup(name) if lookup(name).known else renamed(lookup(like), name)


def _replaced(old: OpDef, parts: dict[str, Any], aliases: list[str]) -> list[str]:
    """Describe what a call would overwrite."""
    blank = OpDef(old.name)
    lost = [
        f"the {_PART_NAMES[part]} of {old.name}"
        for part, value in parts.items()
        if getattr(old, part) not in (getattr(blank, part), value)
    ]
    return lost + [f"the definition of {alias}" for alias in aliases if lookup(alias).known]


def _release(spelling: str) -> None:
    """Take a spelling from the op that has it, so that later changes to that op leave it alone."""
    if spelling in (owner := lookup(spelling)).aliases:
        others = tuple([alias for alias in owner.aliases if alias != spelling])
        store(dataclasses.replace(owner, aliases=others))


def _shape_rule(infer: Infer) -> ShapeRule:
    def rule(site: Site) -> Sequence[Port]:
        try:
            return infer(site.inputs, site.attrs)
        except ValueError as error:
            raise ShapeError(str(error)) from error

    return rule


def _value_rule(values: Compute) -> ValueRule:
    def rule(site: Site, output: Port) -> Any:
        arrays = [known_array(site, at) if port else None for at, port in enumerate(site.inputs)]
        if not (results := list(values(arrays, site.attrs))):
            raise Undecidable
        return results[0]

    return rule


def _kernel(kernel: Compute) -> ReferenceKernel:
    return lambda site, *arrays: tuple(kernel(arrays, site.attrs))
