"""The errors that a user is meant to read. Anything else that escapes is a bug."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class PassLensError(Exception):
    """Base of every error whose message is written for the user."""


class Interrupted(Exception):
    """Raised into running code to end it, as at a time limit. It is no fault of that code."""


class UsageError(PassLensError):
    """A request that cannot be met as asked: an unknown pass, option, target or input name."""

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class ReadError(PassLensError):
    """A file that cannot be read. Whoever knows the file, line or node fills it in."""

    def __init__(
        self,
        message: str,
        *,
        file: str | None = None,
        line: int | None = None,
        node: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line
        self.node = node

    def __str__(self) -> str:
        place = [self.file, self.line and f"line {self.line}", self.node and f"node '{self.node}'"]
        return ": ".join([*(str(part) for part in place if part), self.message])


class LimitError(ReadError):
    """An input that goes past one of the limits in `passlens.limits`."""


@contextmanager
def reading_file(name: str, *, os_errors: bool = True) -> Iterator[None]:
    """Turn an `OSError` into a `ReadError`, and name the file in each that names none."""
    try:
        yield
    except OSError as error:
        if not os_errors:
            raise
        raise ReadError(f"cannot read it: {error.strerror}", file=name) from None
    except RecursionError:
        raise ReadError("its content is nested too deeply", file=name) from None
    except ReadError as error:
        error.file = error.file or name
        raise


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and suggest what was probably meant."""
    choices = sorted(known)
    if close := get_close_matches(name, choices, n=1, cutoff=0.7):
        return f"unknown {kind} '{name}'; did you mean '{close[0]}'?"
    listed = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return f"unknown {kind} '{name}'; the choices are: {listed or 'none'}"
