"""A bound on the outputs that a file implies by reading a later one, and never describes."""

from passlens import limits

_LIMIT = limits.PORTS._replace(unit="outputs that the file implies but does not describe")


class UndescribedOutputs:
    """Limits the outputs that only edges imply: `x:99999` is a few bytes, but many ports."""

    def __init__(self) -> None:
        self._skipped = 0

    def reach(self, index: int, known: int, node: str) -> None:
        """An edge reads output `index` of a node of which `known` outputs exist so far."""
        limits.PORTS.check(index + 1, node=node)
        if index > known:
            self._skipped += index - known
            _LIMIT.check(self._skipped, node=node)
