"""The search for what must stay in fp32, as a run: the search, then the plan with its file."""

from pathlib import Path

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from passlens.api import apply_what_if, start
from passlens.engine.atc_words import parse_flags, write_flags
from passlens.engine.records import encode
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.fp32 import Fp32Search, SampleFile, find_fp32_nodes, read_samples
from passlens.ir import Graph
from passlens_server import limits
from passlens_server.jobs.graphs import open_graph
from passlens_server.jobs.runs import pass_progress, record
from passlens_server.jobs.searching import reporting_search
from passlens_server.store.files import read_record, share, write_whole
from passlens_server.workers.deadline import deadline
from passlens_server.workers.extensions import require_extensions

_REQUEST = "fp32-request.json"
_KEEP_DTYPE = "keep_in_fp32.cfg"


class Fp32Job(Struct):
    settings: Settings
    """Those before the search. The run's own gain the file that it finds."""
    bound: float
    sample_names: list[str]
    sample_folder: str
    """Holds the samples as 0, 1, 2..."""

    @property
    def samples(self) -> list[SampleFile]:
        folder = Path(self.sample_folder)
        return [(name, folder / str(at)) for at, name in enumerate(self.sample_names)]

    def write(self, run_folder: Path) -> None:
        (run_folder / "samples").mkdir()
        for _, path in self.samples:
            share(path, run_folder / "samples" / path.name)
        write_whole(run_folder / _REQUEST, encode(replace(self, sample_folder="samples")))

    @classmethod
    def read(cls, run_folder: Path) -> "Fp32Job | None":
        if not is_fp32_search(run_folder):
            return None
        job = read_record(run_folder / _REQUEST, cls)
        return replace(job, sample_folder=str(run_folder / job.sample_folder))


def is_fp32_search(run_folder: Path) -> bool:
    return (run_folder / _REQUEST).exists()


def check_fp32_job(graph_folder: Path, job: Fp32Job) -> None:
    """Refuse a bad sample before the run is queued."""
    read_samples(open_graph(graph_folder), job.settings, job.samples)


def execute_fp32_search(graph_folder: Path, run_folder: Path, settings: Settings) -> Summary:
    job = Fp32Job.read(run_folder)
    assert job
    require_extensions()
    with deadline(limits.RUN_SECONDS):
        with reporting_search(settings) as tell:
            graph = open_graph(graph_folder)
            samples = read_samples(graph, job.settings, job.samples)
            found = find_fp32_nodes(graph, job.settings, job.bound, samples, tell)
        run = start(graph, _with_file(graph, job.settings, found))
        run.trace.summary.results["fp32"] = to_builtins(found)
        return record(run, run_folder, pass_progress)


def _with_file(graph: Graph, settings: Settings, found: Fp32Search) -> Settings:
    if not found.kept:
        return apply_what_if(graph, settings, fork_step=0)
    words = write_flags(parse_flags(settings.atc.words) | {"keep_dtype": _KEEP_DTYPE})
    files = {_KEEP_DTYPE: found.keep_dtype}
    return apply_what_if(graph, settings, fork_step=0, atc=words, atc_files=files)
