"""What an exception in a pass tells the pass's author."""

import traceback
from pathlib import Path
from types import FrameType

from passlens.engine.failure_reasons import pass_error
from passlens.engine.rewriter import PassError, Rewriter
from passlens.errors import PassLensError
from passlens.ir import Node

_ENGINE = Path(__file__).parent


def as_pass_error(error: BaseException, node: Node | None) -> PassError:
    if isinstance(error, PassError):
        return error
    if isinstance(error, PassLensError):
        return PassError(node, pass_error(message=str(error)))
    exception, message = type(error).__name__, str(error)
    stack = f"{_stack_text(error)}\n{exception}: {message}"
    return PassError(node, pass_error(exception=exception, message=message, traceback=stack))


def blamed_frame(error: BaseException) -> tuple[FrameType, int]:
    """The innermost frame that runs a rule, as opposed to the engine or a library."""
    frames = list(traceback.walk_tb(error.__traceback__))
    in_passes = [each for each in frames if Path(each[0].f_code.co_filename).parent != _ENGINE]
    with_rewriter = [
        (frame, line)
        for frame, line in in_passes
        if any(isinstance(value, Rewriter) for value in frame.f_locals.values())
    ]
    return (with_rewriter or in_passes or frames)[-1]


def _stack_text(error: BaseException) -> str:
    """Format an error's stack.

    With bare file names, so that a trace is the same on every machine and gives no path away.
    """
    stack = traceback.extract_tb(error.__traceback__)[1:]
    return "\n".join(
        f"{Path(at.filename).name}:{at.lineno} in {at.name}\n    {at.line}" for at in stack
    )
