"""`fusion_result.json`: how often each of a compile's fusion passes matched and took effect.

It is one record, records written one after another, or an object of records keyed by graph.
"""

import json
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from passlens.errors import ReadError, reading_file
from passlens.io.ge.model import typed
from passlens.io.source import Source

_MARK = re.compile(
    r'\s*+\[?\s*+\{\s*+"(?:graph_fusion|ub_fusion|session_and_graph_id[\d_]*+|graphId)"\s*+:'
)
_SEPARATOR = re.compile(r"[\s,]*+")
_GRAPH_KEY = "session_and_graph_id_"


class FusionCount(Struct, frozen=True):
    name: str
    """The vendor's name for the pass."""
    kind: Literal["graph", "ub"]
    """A graph fusion rewrites nodes. A UB fusion joins kernels that share the unified buffer."""
    graph: str
    """The session and graph id, as in `0_1`. Empty if the file gives none."""
    matched: int
    applied: int


class _Times(Struct):
    match_times: Annotated[int, Meta(ge=0)]
    effect_times: Annotated[int, Meta(ge=0)]


class _Record(Struct):
    graph_fusion: dict[str, Any] | None = None
    ub_fusion: dict[str, Any] | None = None
    session_and_graph_id: str = ""


def is_fusion_result(source: Source) -> bool:
    return _MARK.match(source.head_text) is not None


def load_fusion_result(path: str | PathLike[str]) -> list[FusionCount]:
    """Read the counts of every pass and graph, in the file's order. Raises `ReadError`."""
    return read_fusion_result(Source(Path(path), Path(path).name))


def read_fusion_result(source: Source) -> list[FusionCount]:
    with reading_file(source.name):
        values = list(_json_values(source.text()))
        if values and not is_fusion_result(source) and any(values):
            raise ReadError("this is not a fusion_result.json: it has no graph_fusion or ub_fusion")
        return [count for value in values for each in _records(value) for count in _counts(each)]


def _json_values(text: str) -> Iterator[Any]:
    if not text.strip():
        raise ReadError("the file is empty")
    decoder, position = json.JSONDecoder(), 0
    while (gap := _SEPARATOR.match(text, position)) and gap.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, gap.end())
            json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            raise ReadError(f"not valid JSON: {error.msg}", line=error.lineno) from None
        except UnicodeEncodeError:
            raise ReadError("a string holds half of a surrogate pair") from None
        except (RecursionError, ValueError):
            raise ReadError("the JSON is nested too deeply, or a number is too long") from None
        yield from value if isinstance(value, list) else [value]


def _records(value: Any) -> Iterator[_Record]:
    """A compile without fusions writes `null`."""
    fields = typed(value or {}, dict[str, Any])
    yield typed(fields, _Record)
    for key in fields:
        if key.startswith(_GRAPH_KEY):
            record = typed(fields[key] or {}, _Record)
            record.session_and_graph_id = key.removeprefix(_GRAPH_KEY)
            yield record


def _counts(record: _Record) -> Iterator[FusionCount]:
    sections: dict[Literal["graph", "ub"], dict[str, Any] | None]
    sections = {"graph": record.graph_fusion, "ub": record.ub_fusion}
    for kind, passes in sections.items():
        for name, fields in (passes or {}).items():
            try:
                times = typed(fields, _Times)
            except ReadError as error:
                raise ReadError(f"the counts of {name}: {error.message}") from None
            graph = record.session_and_graph_id
            yield FusionCount(name, kind, graph, times.match_times, times.effect_times)
