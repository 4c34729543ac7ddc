"""Errors as RFC 9457 problem documents, the same in a worker and in the server."""

import errno
from http import HTTPStatus
from typing import Any

from msgspec import Struct

from passlens.errors import Interrupted, LimitError, PassLensError, ReadError, UsageError

DISK_FULL = "the server's disk is full; delete some graphs or runs, or make room, and try again"
INTERNAL_ERROR = "internal error in PassLens; the server's log has the details"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Problem(Struct, omit_defaults=True):
    """An RFC 9457 problem document. `detail` is a whole message, with the place in it."""

    type: str
    title: str
    status: int
    detail: str
    file: str | None = None
    line: int | None = None
    node: str | None = None
    field: str | None = None


class ServiceError(PassLensError):
    """An error that knows its HTTP status."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.detail)
        self.problem = problem


class OutOfTime(Interrupted):
    """Raised inside a job at its deadline. Not a `PassLensError`, so a run keeps its traceback."""


def problem(status: int, detail: str, **place: Any) -> Problem:
    return Problem("about:blank", HTTPStatus(status).phrase, status, detail, **place)


def refusal(status: int, detail: str, **place: Any) -> ServiceError:
    return ServiceError(problem(status, detail, **place))


def problem_of(error: Exception) -> Problem | None:
    """Make the problem document for an error. None if the error is a bug."""
    match error:
        case ServiceError():
            return error.problem
        case ReadError():
            status = 413 if isinstance(error, LimitError) else 422
            return problem(status, str(error), file=error.file, line=error.line, node=error.node)
        case UsageError():
            return problem(422, str(error), field=error.field)
        case PassLensError():
            return problem(422, str(error))
        case OutOfTime():
            return problem(413, str(error))
        case MemoryError():
            return problem(413, "there is not enough memory on the server for this")
        case FileNotFoundError():
            return problem(404, "this item is damaged: its files are no longer in the data folder")
        case OSError() if error.errno in _NO_ROOM:
            return problem(507, DISK_FULL)
    return None
