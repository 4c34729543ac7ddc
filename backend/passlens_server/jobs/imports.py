"""Reading a compiler's dumps. Each lineage becomes a run whose folder holds its stages' files."""

import shutil
import time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from passlens.engine.records import encode
from passlens.engine.trace import Summary
from passlens.timeline import Dumps, Lineage, Stage, open_dumps, replay
from passlens_server.jobs.publishing import REPORT_SECONDS
from passlens_server.jobs.runs import record
from passlens_server.models import Progress, RunUpdate
from passlens_server.store.files import read_record, share, sync, write_whole
from passlens_server.workers.child import report

_PLAN = "lineage.json"


class _Plan(Struct):
    """The stages' paths are relative to the run's folder."""

    lineage: Lineage
    bookkeeping: bool


def sort_uploads(files: list[tuple[str, Path]], scratch: Path) -> Dumps:
    return open_dumps(files, scratch)


def sort_local(path: Path, scratch: Path) -> Dumps:
    return open_dumps(path, scratch)


def keep_lineage(folder: Path, lineage: Lineage, bookkeeping: bool) -> None:
    """Files outside the data folder are copied, since the next compile may overwrite them."""

    def kept(stage: Stage, name: str) -> Stage:
        source = Path(stage.path)
        (share if source.is_relative_to(folder.parent) else shutil.copyfile)(source, folder / name)
        sync(folder / name)
        present = (twin for twin in stage.twins if Path(twin.path).exists())
        twins = tuple(kept(twin, f"{name}-twin-{number}") for number, twin in enumerate(present))
        return replace(stage, path=name, twins=twins)

    stages = tuple(kept(stage, f"stage-{number}") for number, stage in enumerate(lineage.stages))
    write_whole(folder / _PLAN, encode(_Plan(replace(lineage, stages=stages), bookkeeping)))


def copy_lineage(folder: Path, run_folder: Path) -> None:
    plan = _plan_in(run_folder)
    keep_lineage(folder, plan.lineage, plan.bookkeeping)


def read_lineage(folder: Path) -> Summary:
    plan, report_at = _plan_in(folder), 0.0
    stages = len(plan.lineage.stages)

    def on_stage(name: str, done: int, total: int) -> None:
        nonlocal report_at
        if time.monotonic() > report_at:
            report(RunUpdate(Summary("running"), Progress(done, total, name)))
            report_at = time.monotonic() + REPORT_SECONDS

    run = replay(plan.lineage, bookkeeping=plan.bookkeeping, progress=on_stage)
    summary = record(run, folder, lambda summary: Progress(stages, stages, summary.passes[-1].name))
    _drop_unread_twins(plan.lineage, summary)
    return summary


def _drop_unread_twins(lineage: Lineage, summary: Summary) -> None:
    damaged = {each.pass_name for each in summary.warnings if each.code == "twin-read"}
    for stage in lineage.stages:
        for twin in () if stage.name in damaged else stage.twins:
            Path(twin.path).unlink(missing_ok=True)


def _plan_in(folder: Path) -> _Plan:
    def placed(stage: Stage) -> Stage:
        return replace(stage, path=str(folder / stage.path), twins=tuple(map(placed, stage.twins)))

    plan = read_record(folder / _PLAN, _Plan)
    stages = tuple(map(placed, plan.lineage.stages))
    return replace(plan, lineage=replace(plan.lineage, stages=stages))
