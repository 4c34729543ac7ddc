"""The written form of a pin: `FORMAT`, `FORMAT:DTYPE` or `:DTYPE`."""

from passlens.engine.settings import Pin
from passlens.errors import UsageError, unknown_name
from passlens.ir import formats
from passlens.ir.dtypes import parse_dtype


def parse_pin(text: str, node: str) -> Pin:
    """Read the pin given for `node`. A dtype alone may leave out the colon."""
    format, _, dtype = (part.strip() for part in text.replace("\uff1a", ":").partition(":"))
    if not dtype and parse_dtype(format):
        format, dtype = "", format
    if not format and not dtype:
        message = f"the pin of '{node}' is empty; write FORMAT, FORMAT:DTYPE or :DTYPE"
        raise UsageError(message, field="pins")
    if dtype and not parse_dtype(dtype):
        raise UsageError(f"unknown dtype '{dtype}' in the pin of '{node}'", field="pins")
    return Pin(
        parse_known_format(format, "pins") if format else None,
        parse_dtype(dtype) if dtype else None,
    )


def write_pin(pin: Pin) -> str:
    return (pin.format or "") + (f":{pin.dtype}" if pin.dtype else "")


def merge_pins(earlier: Pin, later: Pin) -> Pin:
    """The later pin, with the format or the dtype that only the earlier one gives."""
    return Pin(later.format or earlier.format, later.dtype or earlier.dtype)


def parse_known_format(text: str, field: str) -> str:
    """Read a format's name, and refuse one that is not known."""
    format = formats.parse_format(text)
    if format not in formats.KNOWN and format != formats.DEFAULT:
        raise UsageError(unknown_name("format", text.upper(), formats.KNOWN), field=field)
    return format
