"""A fix as a run: the search, its files, and then a trace of the kept fixes and their plan."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from passlens.api import resolve_settings, start
from passlens.engine.atc_flags import NAMES_A_FILE
from passlens.engine.atc_words import parse_flags
from passlens.engine.pass_specs import pass_names
from passlens.engine.records import encode
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.fixing.fixer import check_fixable, fix_graph
from passlens.fixing.report import FixReport
from passlens.fp32 import SampleFile
from passlens.ir import Graph
from passlens.options import JsonOptions
from passlens.transforms.pipelines import default_pipeline
from passlens_server import limits
from passlens_server.jobs.graphs import open_graph
from passlens_server.jobs.runs import pass_progress, record
from passlens_server.jobs.searching import reporting_search
from passlens_server.store.files import read_record, sync, write_whole
from passlens_server.workers.deadline import deadline
from passlens_server.workers.extensions import require_extensions

_REQUEST, REPORT, FILES = "fix-request.json", "fix-report.json", "fix-files.zip"
"""In the run's folder."""


class FixJob(Struct):
    options: JsonOptions
    change_io: bool = False
    accuracy: float | None = None
    samples: dict[str, bytes] = {}

    def write(self, run_folder: Path) -> None:
        write_whole(run_folder / _REQUEST, encode(self))

    @classmethod
    def read(cls, run_folder: Path) -> "FixJob | None":
        return read_record(run_folder / _REQUEST, cls) if is_fix(run_folder) else None


def is_fix(run_folder: Path) -> bool:
    return (run_folder / _REQUEST).exists()


def resolve_fix(graph_folder: Path, job: FixJob) -> Settings:
    require_extensions()
    check_fixable(graph := open_graph(graph_folder))
    return resolve_settings(graph, **job.options)


def execute_fix(graph_folder: Path, run_folder: Path, settings: Settings) -> Summary:
    job = read_record(run_folder / _REQUEST, FixJob)
    require_extensions()
    with deadline(limits.RUN_SECONDS), tempfile.TemporaryDirectory(dir=run_folder) as scratch:
        with reporting_search(settings) as tell:
            graph, folder = open_graph(graph_folder), Path(scratch, "fixed")
            folder.mkdir()
            found = fix_graph(
                graph,
                folder,
                job.options,
                change_io=job.change_io,
                accuracy=job.accuracy,
                samples=_sample_files(job, Path(scratch)),
                tell=tell,
            )
            sync(Path(shutil.make_archive(str(run_folder / Path(FILES).stem), "zip", folder)))
        write_whole(run_folder / REPORT, encode(found))
        run = start(graph, _fixed_settings(graph, found, folder))
        run.trace.summary.results["fix"] = {"kept": len(found.fixes)}
        return record(run, run_folder, pass_progress)


def _sample_files(job: FixJob, folder: Path) -> Iterator[SampleFile]:
    for number, (name, content) in enumerate(job.samples.items()):
        (path := folder / str(number)).write_bytes(content)
        yield name, path


def _fixed_settings(graph: Graph, found: FixReport, folder: Path) -> Settings:
    """The kept fixes, and then the plan for the new command."""
    flags = parse_flags(found.atc_flags)
    names = [flags[flag] for flag in NAMES_A_FILE if flag in flags]
    first = pass_names(default_pipeline(graph.dialect).passes)[0]
    return resolve_settings(
        graph,
        before={first: ",".join(found.passes)},
        target=found.target,
        atc=found.atc_flags,
        atc_files={name: (folder / name).read_text("utf-8") for name in names},
    )
