"""The decorator that attaches a reference kernel to its ops, as GE and MindSpore mean them."""

from collections.abc import Callable

from passlens.ops.definition import amend
from passlens.ops.site import ReferenceKernel


class NoKernel(Exception):
    """The kernel does not cover this use of its op. The message names the use."""


def kernel(names: str) -> Callable[[ReferenceKernel], ReferenceKernel]:
    def attach(function: ReferenceKernel) -> ReferenceKernel:
        amend(names, kernel=function)
        return function

    return attach
