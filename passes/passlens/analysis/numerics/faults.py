"""Whose fault it is that a node has no value: the graph's, the evaluator's, or a limit's."""

from passlens.analysis.numerics.tensors import Gap, Unsupported
from passlens.errors import Interrupted, PassLensError, ReadError
from passlens.ir import Graph, Node, Port
from passlens.ir.packing import UnknownOrder
from passlens.ops.inference import rule_for
from passlens.ops.kernels import NoKernel
from passlens.ops.site import ShapeError, Site, Undecidable

LIMITS = (Interrupted, MemoryError)


def raise_if_limit(error: BaseException) -> None:
    """Let the run's time limit or memory limit through, also if a library has wrapped it."""
    chain: list[BaseException] = [error]
    for each in chain:
        if isinstance(each, LIMITS):
            raise each
        chain += {each.__cause__, each.__context__} - {None, *chain}  # type: ignore[arg-type]


def gap_of(node: Node, error: Exception) -> Gap:
    """Describe a kernel's exception. Only our own errors about the operands blame the graph."""
    raise_if_limit(error)
    if isinstance(error, Unsupported | UnknownOrder | ReadError):
        return Gap(str(error))
    if isinstance(error, NoKernel):
        return Gap(f"{node.op} has no kernel for {error}")
    if isinstance(error, Undecidable | NotImplementedError | ImportError):
        return Gap(f"{node.op} has no kernel for these arguments")
    if isinstance(error, PassLensError):
        return Gap(f"{node.op} cannot be evaluated: {_clause(error)}", is_error=True)
    return Gap(f"the evaluator fails on {node.op}: {internal_error(error)}")


def internal_error(error: Exception) -> str:
    return f"internal error ({type(error).__name__}: {_clause(error)})"


def second_opinion(graph: Graph, node: Node, site: Site) -> list[Port]:
    """What the shape rule makes of the real operands. Raises `ShapeError` if they do not fit."""
    try:
        rule = rule_for(graph, node)
        return list(rule(site)) if rule else []
    except ShapeError:
        raise
    except Exception as error:
        raise_if_limit(error)
        return []


def _clause(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".")[:200]
