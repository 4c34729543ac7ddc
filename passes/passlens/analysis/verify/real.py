"""Reading what the real compiler made of a model: an `.om`, a dump or a profile."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from passlens.analysis.profiles import Profile, is_profile, read_profile
from passlens.analysis.verify.names import ModelNames
from passlens.analysis.verify.plans import Plan, graph_plan, profile_plan
from passlens.conversions.kinds import is_compiled
from passlens.errors import UsageError, reading_file
from passlens.io.ge.fusion_result import FusionCount, is_fusion_result, read_fusion_result
from passlens.io.reading import read_source
from passlens.io.source import Source
from passlens.ir import Graph
from passlens.timeline import holds_dumps, open_dumps, replay

_FUSION_RESULT = "fusion_result.json"


class Real(NamedTuple):
    name: str
    content: Graph | Profile
    fusions: Sequence[FusionCount] = ()

    @property
    def chip(self) -> str:
        """The `soc_version` that it records, if any."""
        attrs = self.content.attrs if isinstance(self.content, Graph) else {}
        return str(attrs.get("soc_version", ""))

    def plan(self, names: ModelNames) -> Plan:
        if isinstance(self.content, Profile):
            return profile_plan(self.content, names)
        if not is_compiled(self.content):
            message = f"{self.name} is not compiled: no kernel in it has been chosen"
            raise UsageError(f"{message}; give an .om, a later dump or a profile", field="against")
        return graph_plan(self.content, names)


def read_real(path: Path, *, with_fusions: bool = False) -> Real:
    """Read a file or a folder. `with_fusions` also reads a `fusion_result.json` beside a file."""
    if path.is_dir():
        return _read_dump(path.resolve().name, path)
    beside = path.with_name(_FUSION_RESULT)
    paths = [path, beside] if with_fusions and beside != path and beside.is_file() else [path]
    return read_real_files([(each.name, each) for each in paths])


def read_real_files(files: Sequence[tuple[str, Path]]) -> Real:
    """Read files that are given with their names. Any `fusion_result.json` among them is kept."""
    fusions: list[FusionCount] = []
    others = []
    for name, path in files:
        source = Source(path, name.rpartition("/")[2])
        with reading_file(source.name):
            is_result = source.name == _FUSION_RESULT or is_fusion_result(source)
        if is_result:
            fusions += read_fusion_result(source)
        else:
            others.append((name, source))
    if not others:
        message = "a fusion_result.json names no nodes; give an .om, a dump or a profile"
        raise UsageError(message, field="against")
    (name, source), *rest = others
    if rest or holds_dumps(source.path):
        title = (name.rpartition("/")[0] or "the dump") if rest else source.name
        real = _read_dump(title, [(name, source.path) for name, source in others])
    elif is_profile(source.path):
        real = Real(source.name, read_profile(source.path, source.name))
    else:
        real = Real(source.name, read_source(source))
    return real._replace(fusions=[*real.fusions, *fusions])


def _read_dump(name: str, inputs: Path | Sequence[tuple[str, Path]]) -> Real:
    """Read the last stage of a dump's default lineage."""
    with TemporaryDirectory() as scratch:
        run = replay(open_dumps(inputs, Path(scratch)).lineage())
        summary = run.finish().summary
    if summary.error:
        raise UsageError(f"{name}: {summary.error.message}", field="against")
    run.graph.warnings = list(summary.warnings)
    fusions = msgspec.convert(summary.results.get("fusions", []), list[FusionCount])
    return Real(name, run.graph, fusions)
