"""Stored runs, as clients see and change them."""

from collections.abc import Sequence
from datetime import UTC, timedelta
from typing import Any, NamedTuple

from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from passlens.engine.records import decode
from passlens.engine.trace import Summary
from passlens.errors import LimitError
from passlens_server import limits
from passlens_server.models import ACTIVE, LineageInfo, Progress, RunInfo, RunKind, SkippedFile
from passlens_server.problems import refusal
from passlens_server.store.data_folder import DataFolder, new_id
from passlens_server.store.database import Database
from passlens_server.store.names import descendants, pass_on
from passlens_server.store.rows import as_json, as_name, missing, newest, now, with_id
from passlens_server.store.tables import graphs, runs

_LISTED = 16
"""Each run of a dump names them all, so a page with every name would grow quadratically."""


class _Dump(NamedTuple):
    lineages: list[LineageInfo]
    skipped: list[SkippedFile]
    lineage_count: int = 0
    skipped_count: int = 0


class NewRun(NamedTuple):
    """A reserved folder, with a graph to run, a lineage to read, or else a whole trace."""

    id: str
    name: str
    summary: Summary
    graph_id: str | None = None
    lineage: str | None = None
    parent: str | None = None
    replanned_step: int | None = None

    @property
    def kind(self) -> RunKind:
        return "run" if self.graph_id else "import" if self.summary.status == "queued" else "trace"


class Runs:
    def __init__(self, database: Database, folder: DataFolder) -> None:
        self._database = database
        self._folder = folder

    def add(self, new: Sequence[NewRun], skipped: Sequence[SkippedFile] = ()) -> RunInfo:
        """Add one run, or all the lineages of a dump, and give the first."""
        created, import_id = now(), new_id()
        try:
            with self._database.writing() as connection:
                if new[0].summary.status == "queued":
                    _check_queue(connection)
                for position, run in enumerate(new):
                    row = _new_row(run) | {"created": created + timedelta(microseconds=position)}
                    if run.kind == "import":
                        row |= {"import_id": import_id, "skipped": as_json(skipped)}
                    connection.execute(insert(runs).values(row))
                    self._folder.keep(connection, run.id)
                return _fetch(connection, new[0].id)
        except IntegrityError:
            raise missing("graph", new[0].graph_id or "") from None

    def check_queue(self) -> None:
        with self._database.reading() as connection:
            _check_queue(connection)

    def get(self, run_id: str) -> RunInfo:
        with self._database.reading() as connection:
            return _fetch(connection, run_id)

    def page(
        self,
        offset: int,
        limit: int,
        graph_id: str | None = None,
        parent: str | None = None,
        all_lineages: bool = True,
    ) -> tuple[list[RunInfo], int]:
        filters = (runs.c.graph_id, graph_id), (runs.c.parent_id, parent)
        where = [column == as_name(value) for column, value in filters if value is not None]
        if not all_lineages:
            where.append(_is_default_lineage())
        with self._database.reading() as connection:
            rows, total = newest(connection, runs, offset, limit, *where)
            return _infos(connection, rows, _LISTED), total

    def replans(self, parent: str, step: int) -> list[RunInfo]:
        """The runs that plan the graph at a step of `parent` again."""
        query = select(runs).filter_by(parent_id=parent, replanned_step=step)
        with self._database.reading() as connection:
            return _infos(connection, connection.execute(query.order_by(runs.c.created)).all())

    def original(self, run: RunInfo) -> RunInfo:
        """Follow `parent` to the run that a chain of what-ifs started from."""
        with self._database.reading() as connection:
            while run.parent:
                run = _fetch(connection, run.parent)
        return run

    def rename(self, run_id: str, name: str) -> RunInfo:
        """Rename a run or a whole dump, and the what-ifs that are named after it."""
        with self._database.writing() as connection:
            run = _fetch(connection, run_id)
            ids = _with_lineages(run)
            connection.execute(update(runs).where(runs.c.id.in_(ids)).values(name=as_name(name)))
            is_derived = runs.c.id.in_(descendants(connection, ids))
            pass_on(connection, runs, is_derived, run.name, name)
            if not run.graph_id:  # its what-ifs run on graphs that were taken from its steps
                taken = graphs.c.id.in_(select(runs.c.graph_id).where(is_derived))
                pass_on(connection, graphs, taken, run.name, name)
            return _fetch(connection, run_id)

    def cancel(self, run_id: str) -> RunInfo:
        """Cancel a run, or all the lineages of a dump. One that has ended stays as it is."""
        ids = _with_lineages(self.get(run_id))
        active = update(runs).where(runs.c.id.in_(ids), runs.c.status.in_(ACTIVE))
        self._folder.execute(active.values(status="cancelled", progress=None))
        return self.get(run_id)

    def delete(self, run_id: str) -> None:
        def remove(connection: Connection) -> None:
            if not connection.execute(delete(runs).where(with_id(runs, run_id))).rowcount:
                raise missing("run", run_id)
            self._folder.discard(connection, [run_id])

        self._folder.record(remove, is_deletion=True)
        self._folder.sweep()


def _with_lineages(run: RunInfo) -> list[str]:
    return [lineage.id for lineage in run.lineages] or [run.id]


def _is_default_lineage() -> ColumnElement[bool]:
    """True of the first lineage of each dump, and of every run that is not a lineage."""
    other = runs.alias()
    earlier = other.c.import_id == runs.c.import_id, other.c.created < runs.c.created
    return ~select(other.c.id).where(*earlier).exists()


def _check_queue(connection: Connection) -> None:
    queued = select(func.count()).select_from(runs).filter_by(status="queued")
    try:
        limits.QUEUE.check(connection.execute(queued).scalar_one() + 1)
    except LimitError as error:
        raise refusal(429, str(error)) from None


def _new_row(run: NewRun) -> dict[str, Any]:
    return {
        "id": run.id,
        "name": as_name(run.name),
        "kind": run.kind,
        "graph_id": run.graph_id,
        "lineage": run.lineage and as_name(run.lineage),
        "parent_id": run.parent,
        "replanned_step": run.replanned_step,
        "status": run.summary.status,
        "summary": as_json(run.summary),
    }


def _fetch(connection: Connection, run_id: str) -> RunInfo:
    if rows := connection.execute(select(runs).where(with_id(runs, run_id))).all():
        return _infos(connection, rows)[0]
    raise missing("run", run_id)


def _infos(
    connection: Connection, rows: Sequence[Row[Any]], most: int | None = None
) -> list[RunInfo]:
    """Describe the runs. With `most`, each lists only so many lineages and skipped files."""
    imports = {row.import_id: row.skipped for row in rows if row.import_id}
    dumps = {key: _dump(connection, key, skipped, most) for key, skipped in imports.items()}
    parents = {row.parent_id for row in rows if row.parent_id}
    if parents:
        parents = set(connection.scalars(select(runs.c.id).where(runs.c.id.in_(parents))))
    return [
        _info(row, dumps.get(row.import_id, _Dump([], [])), row.parent_id in parents)
        for row in rows
    ]


def _dump(connection: Connection, import_id: str, skipped: str | None, most: int | None) -> _Dump:
    query = select(runs.c.lineage, runs.c.id, runs.c.status).filter_by(import_id=import_id)
    rows = connection.execute(query.order_by(runs.c.created).limit(most)).all()
    count = len(rows)
    if count == most:
        counting = select(func.count()).select_from(runs).filter_by(import_id=import_id)
        count = connection.execute(counting).scalar_one()
    files = decode((skipped or "[]").encode(), list[SkippedFile])
    return _Dump([LineageInfo(*row) for row in rows], files[:most], count, len(files))


def _info(row: Row[Any], dump: _Dump, has_parent: bool) -> RunInfo:
    return RunInfo(
        **asdict(decode(row.summary.encode(), Summary)) | {"status": row.status},
        id=row.id,
        name=row.name,
        kind=row.kind,
        created=row.created.replace(tzinfo=UTC),
        graph_id=row.graph_id,
        parent=row.parent_id if has_parent else None,
        progress=decode(row.progress.encode(), Progress) if row.progress else None,
        lineage=row.lineage,
        **dump._asdict(),
    )
