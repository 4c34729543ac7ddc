"""The error with which a pass ends a run."""

from typing import Any

from passlens.engine.step import Reason
from passlens.errors import PassLensError
from passlens.ir import Node, freeze


class PassError(PassLensError):
    """Raise it in a pass to end the run with a failed step on `node`."""

    def __init__(
        self, node: Node | None, code: str | Reason, text: str = "", /, **facts: Any
    ) -> None:
        self.node = node
        self.reason = storable_reason(code, text, facts)
        super().__init__(self.reason.text)


def storable_reason(code: str | Reason, text: str, facts: dict[str, Any]) -> Reason:
    if isinstance(code, Reason):
        return storable_reason(code.code, code.text, code.facts)
    return Reason(str(code), str(text), dict(freeze(facts)))
