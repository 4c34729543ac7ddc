"""The kernels of the built-in ops, as GE and MindSpore mean them."""

from collections.abc import Callable, Sequence

from passlens.ir.constant import Array

Kernel = Callable[..., Array | Sequence[Array]]
"""Takes the node's `Site`, then an array for each input, and gives an array for each output.

The arrays are logical and must not be written to. Half floats arrive as float32, and an input
that is left out or is no tensor as None. The caller rounds and packs the results.
"""

KERNELS: dict[str, Kernel] = {}


class NoKernel(Exception):
    """The kernel does not cover this use of its op. The message names the use."""


def kernel(names: str) -> Callable[[Kernel], Kernel]:
    def attach(function: Kernel) -> Kernel:
        KERNELS.update(dict.fromkeys(names.split(), function))
        return function

    return attach
