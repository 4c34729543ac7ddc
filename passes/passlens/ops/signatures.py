"""The signatures that MindSpore declares. Importing this puts them on the ops' definitions."""

from passlens.ops.definition import amend
from passlens.ops.signature import Parameter, Signature


def _declare(ops: str, *parameters: Parameter, self_promoting: bool = False) -> None:
    amend(ops, signature=Signature(parameters, self_promoting))


def _read(group: str, names: str) -> list[Parameter]:
    return [Parameter(name, group) for name in names.split()]


def _write(group: str, name: str) -> Parameter:
    return Parameter(name, group, "write")


def _attributes(names: str) -> list[Parameter]:
    return [Parameter(name, arity="optional") for name in names.split()]


_declare("Add Sub RealDiv Pow Mod FloorDiv Maximum Minimum SquaredDifference", *_read("T", "x y"))
_declare("Equal NotEqual Less LessEqual Greater GreaterEqual", *_read("T", "x y"))
_declare("Mul", *_read("T", "x y"), self_promoting=True)
_declare("AddExt", *_read("T", "input other"), Parameter("alpha", "T1", default=1))
_declare("Select", *_read("T", "condition"), *_read("T1", "input other"))
_declare("AddN", Parameter("inputs", arity="variadic"))
_declare(
    "ReduceSum", Parameter("x"), Parameter("axis", default=()), *_attributes("keep_dims skip_mode")
)

_declare("Assign AssignAdd AssignSub", _write("T", "variable"), *_read("T", "value"))
_declare(
    "ApplyMomentum",
    _write("T", "variable"),
    _write("T", "accumulation"),
    *_read("T1", "learning_rate"),
    *_read("T", "gradient"),
    *_read("T2", "momentum"),
    *_attributes("use_nesterov use_locking gradient_scale"),
)
_declare("ApplyGradientDescent", _write("T", "var"), *_read("T1", "alpha"), *_read("T", "delta"))
_declare(
    "Adam",
    _write("T", "var"),
    _write("T1", "m"),
    _write("T2", "v"),
    *_read("T3", "beta1_power"),
    *_read("T4", "beta2_power"),
    *_read("T5", "lr"),
    *_read("T6", "beta1"),
    *_read("T7", "beta2"),
    *_read("T8", "epsilon"),
    *_read("T", "gradient"),
    *_attributes("use_locking use_nesterov"),
)
_declare(
    "ScatterAdd ScatterUpdate ScatterNdAdd",
    _write("T", "x"),
    *_read("T1", "indices"),
    *_read("T", "updates"),
    *_attributes("use_locking"),
)

# These forward a parameter as it is, so that whoever receives it may still write it.
_declare("Load Partial Call", Parameter("arguments", access="ref", arity="variadic"))
