"""The filters that settle a node's formats, once its dtypes are known."""

from passlens.ir import Port, formats
from passlens.ir.device_shapes import named_dims
from passlens.targets import Target
from passlens.targets.candidates import (
    Candidate,
    Layout,
    table_entry,
)
from passlens.transforms.selection.choice import (
    in_format,
)
from passlens.transforms.selection.judge.case import Case, port_order
from passlens.transforms.selection.judge.row_filter import RowFilter
from passlens.transforms.selection.reasons import FormatRule

_SMALL_CHANNELS = 4
_C04 = ("NC1HWC0_C04", "FRACTAL_Z_C04")


def filter_formats(target: Target, left: RowFilter, case: Case) -> FormatRule:
    request, policy = left.request, case.policy
    if policy.pin and (pin := policy.pin.format):
        if pin not in _C04:
            _filter_small_channel(left, case)
        fitting = in_format(target, request, left.rows, pin)
        left.keep("format", fitting.__contains__, "the pinned format")
        return "pinned"
    _filter_small_channel(left, case)
    is_pretended_plain = policy.pretended_format in (formats.DEFAULT, *formats.COMMON)
    is_heavy = table_entry(target, request).heavy and not is_pretended_plain
    if is_heavy and case.is_product:
        _apply_format_mode(left, case)
    for feed in case.feeds:
        if feed.layout:
            _keep_format(left, feed.at, feed.layout.format)
    order = port_order(request, case)
    for at in order:
        _keep_dimensionality(left, at)
    for at in order:
        if len(left.rows) > 1:
            _filter_port_format(left, at, wants_packed=is_heavy and not case.is_product)
    kernel = left.rows[0]
    if all(port.is_default for port in kernel.ports):
        return "only-format" if is_heavy else "not-heavy"
    if any(feed.layout == Layout.of(kernel.ports[feed.at]) for feed in case.feeds):
        return "packed-input"
    return "heavy" if is_heavy else "only-format"


def _filter_small_channel(left: RowFilter, case: Case) -> None:
    def is_c04(row: Candidate) -> bool:
        return any(port.physical.format in _C04 for port in row.ports)

    if not any(map(is_c04, left.rows)):
        return
    request = left.request
    data = request.ports[request.positions[0]]
    channels = named_dims(data.shape, data.format, "NC1HWC0")["C"] if data.shape else 0
    if case.small_channel and request.groups == 1 and 0 < channels <= _SMALL_CHANNELS:
        left.keep("format", is_c04, "small-channel formats")
    else:
        left.keep("format", lambda row: not is_c04(row), "no small-channel format")


def _apply_format_mode(left: RowFilter, case: Case) -> None:
    inputs = [feed.at for feed in case.feeds[:2]]

    def is_nd_by_nz(row: Candidate) -> bool:
        first, second = (row.ports[at] for at in inputs)
        return first.is_default and second.physical.format == "FRACTAL_NZ"

    wants_nd_by_nz = case.format_mode == 2 and len(inputs) == 2
    if wants_nd_by_nz and left.keep("format", is_nd_by_nz, "ND times FRACTAL_NZ"):
        return
    for at in inputs if case.format_mode != 1 else ():
        _keep_packed(left, at)


def _keep_dimensionality(left: RowFilter, at: int) -> None:
    """Drop the 3-D formats of a 2-D origin, and the reverse."""
    origin = left.request.ports[at].logical_format
    is_3d = origin in formats.THREE_D

    def fits(row: Candidate) -> bool:
        port = row.ports[at]
        is_neutral = port.is_default or port.physical.format == "FRACTAL_NZ"
        return is_neutral or (port.physical.format in formats.THREE_D) == is_3d

    if origin != "ND" and len(left.rows) > 1:
        left.keep("format", fits, "3-D formats" if is_3d else "2-D formats", at)


def _filter_port_format(left: RowFilter, at: int, *, wants_packed: bool) -> None:
    if wants_packed:
        _keep_packed(left, at)
    origin = left.request.ports[at].logical_format
    is_found = left.keep("format", lambda row: row.ports[at].is_default, "its origin format", at)
    if not is_found and origin == "ND":
        left.keep("format", lambda row: _format(row.ports[at]) != "NC1HWC0", "no NC1HWC0", at)


def _keep_packed(left: RowFilter, at: int) -> None:
    left.keep("format", lambda row: _format(row.ports[at]) in formats.PACKED, "a packed format", at)


def _keep_format(left: RowFilter, at: int, format: str) -> None:
    left.keep("format", lambda row: _format(row.ports[at]) == format, format, at)


def _format(port: Port) -> str:
    return port.physical.format
