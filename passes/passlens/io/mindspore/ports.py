"""A value's ports, from its inferred types and its kernel line."""

from functools import lru_cache

from passlens.io.mindspore.program import MONAD, UNTYPED, KernelPort, Type, Value
from passlens.ir import Device, Port, formats
from passlens.ops import lookup


def output_ports(value: Value) -> tuple[Port, ...]:
    if value.op in ("Return", "NetOutput"):
        return ()
    types = value.type.elements if has_several_outputs(value) else (value.type,)
    kernels = value.kernel_outputs
    return tuple(
        _on_device(type, kernels[index] if index < len(kernels) else None)
        for index, type in enumerate(types)
    )


def has_several_outputs(value: Value) -> bool:
    """Whether its tuple is an operator's outputs, and not a tuple that it builds or hands on."""
    elements = value.type.elements
    if not elements or not all(each.is_tensor for each in elements):
        return False
    is_sequence_op = any(word in value.op.lower() for word in ("tuple", "list", "sequence"))
    return not is_sequence_op and "virtual" not in lookup(value.op).traits


def input_ports(value: Value) -> list[Port]:
    """A kernel line leaves monads out, and may list each element of a tuple."""
    stated = value.arg_types or (UNTYPED,) * len(value.args)
    types = [
        arg.type if arg and type == UNTYPED else type
        for arg, type in zip(value.args, stated, strict=True)
    ]
    widths = [int(type != MONAD) for type in types]
    if sum(widths) < len(value.kernel_inputs):
        widths = [
            len(type.elements) if type.port.dtype == "tuple" else width
            for type, width in zip(types, widths, strict=True)
        ]
    ports, position = [], 0
    for type, width in zip(types, widths, strict=True):
        kernels = value.kernel_inputs[position : position + width]
        ports.append(_on_device(type, kernels[0] if kernels else None))
        position += width
    return ports


@lru_cache(maxsize=4096)
def _on_device(type: Type, kernel: KernelPort | None) -> Port:
    port = type.port
    if kernel is None or not (type.is_tensor or type == UNTYPED):
        return port
    format = port.logical_format if kernel.format == formats.DEFAULT else kernel.format
    is_blocked = format in formats.SPECIAL and kernel.shape and kernel.shape != port.shape
    c0 = kernel.shape[-1] if kernel.shape and is_blocked else None
    # A weight's kernel entry has no dtype.
    return port.with_device(Device(kernel.dtype or port.dtype, format, kernel.shape, c0))
