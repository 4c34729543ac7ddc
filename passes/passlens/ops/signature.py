"""What an operator expects of its arguments, after MindSpore's `Signature`."""

from typing import Any, Literal, NamedTuple

Access = Literal["read", "write", "ref"]
Arity = Literal["required", "optional", "variadic"]


class Parameter(NamedTuple):
    name: str
    group: str | None = None
    """The arguments of one group are cast to one dtype."""
    access: Access = "read"
    arity: Arity = "required"
    """`optional` is an attribute that newer releases pass by position."""
    default: Any = None


class Signature(NamedTuple):
    parameters: tuple[Parameter, ...]
    self_promoting: bool = False
    """Newer releases promote inside the operator, so their graphs rightly have no Cast."""

    @property
    def is_variadic(self) -> bool:
        return self.parameters[-1].arity == "variadic"

    @property
    def written(self) -> list[int]:
        """The inputs that the operator updates in place."""
        return [index for index, each in enumerate(self.parameters) if each.access == "write"]

    def parameter(self, index: int) -> Parameter:
        """The last parameter covers all further arguments."""
        return self.parameters[min(index, len(self.parameters) - 1)]
