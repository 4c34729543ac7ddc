"""A dump's text in chunks of whole lines, less its long strings: one weight can fill gigabytes."""

from collections.abc import Iterator
from typing import TextIO

from passlens.errors import ReadError

SKIPPED = "(too long to keep)"
"""What stands for a string that was left out."""
LONG_STRING = 1 << 16

_CHUNK = 1 << 20
_LONGEST_LINE = 1 << 26


def chunks(file: TextIO) -> Iterator[str]:
    """Read the text in chunks. Only the last may end within a line."""
    rest = ""
    while more := file.read(_CHUNK):
        lines, newline, rest = (rest + more).rpartition("\n")
        if newline:
            yield lines + newline
        if len(rest) > LONG_STRING:
            rest = _finish_line(rest, file)
    # A crash can leave zeros where the text was never written.
    yield rest.rstrip("\0")


def without_long_strings(line: str) -> str:
    parts, start = [], 0
    masked = _mask_escapes(line)
    while (opening := masked.find('"', start)) >= 0:
        if (closing := masked.find('"', opening + 1)) < 0:
            break
        is_long = closing - opening > LONG_STRING
        parts.append(f'{line[start:opening]}"{SKIPPED}"' if is_long else line[start : closing + 1])
        start = closing + 1
    return "".join(parts) + line[start:]


def _finish_line(start: str, file: TextIO) -> str:
    """The long line that begins with `start`, read to its end and shortened on the way."""
    parts, size, rest = [], 0, start
    while True:
        done, rest = _split_at_open_string(without_long_strings(rest))
        if len(rest) > LONG_STRING:
            done += f'"{SKIPPED}'
            rest = _skip_string(rest[1:], file)
            done, rest = done + rest[:1], rest[1:]
        parts.append(done)
        if (size := size + len(done)) > _LONGEST_LINE:
            raise ReadError(f"it has a line of over {_LONGEST_LINE:,} characters besides strings")
        if "\n" in done or "\n" in rest or not (more := file.readline(_CHUNK)):
            return "".join(parts) + rest
        rest += more


def _split_at_open_string(text: str) -> tuple[str, str]:
    masked = _mask_escapes(text)
    opening = masked.rfind('"') if masked.count('"') % 2 else len(text)
    return text[:opening], text[opening:]


def _skip_string(text: str, file: TextIO) -> str:
    """What was read from the closing quote on; less the quote if the line or file ends first."""
    while True:
        # Most of a weight holds no quote, and then only its last characters matter.
        masked = _mask_escapes(text if '"' in text else text[len(text.rstrip("\\")) :])
        if (closing := masked.find('"')) >= 0:
            return text[closing:]
        if text.endswith("\n"):
            return "\n"
        if not (more := file.readline(_CHUNK)):
            return ""
        text = "\\" + more if masked.endswith("\\") else more


def _mask_escapes(text: str) -> str:
    """Text of the same length in which every quote left opens or closes a string."""
    return text.replace("\\\\", "__").replace('\\"', "__")
