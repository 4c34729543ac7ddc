"""The queue of runs. It is the table itself, so any server on the database can take from it."""

from sqlalchemy import select, update

from passlens.engine.records import decode
from passlens.engine.trace import Failure, Summary
from passlens_server.models import RunUpdate
from passlens_server.store.data_folder import DataFolder
from passlens_server.store.database import Database
from passlens_server.store.rows import as_json
from passlens_server.store.tables import runs


class Queue:
    def __init__(self, database: Database, folder: DataFolder) -> None:
        self._database = database
        self._folder = folder

    def claim(self) -> str | None:
        """Take the oldest queued run for this server."""
        oldest = select(runs.c.id).filter_by(status="queued").order_by(runs.c.created).limit(1)
        while True:
            with self._database.reading() as connection:
                run_id: str | None = connection.scalar(oldest)
            if run_id is None:
                return None
            queued = update(runs).filter_by(id=run_id, status="queued")
            with self._database.writing() as connection:
                claim = queued.values(status="running", server_id=self._folder.server_id)
                if connection.execute(claim).rowcount:
                    return run_id

    def running(self) -> set[str]:
        """The runs that this server should be working on."""
        mine = select(runs.c.id).filter_by(status="running", server_id=self._folder.server_id)
        with self._database.reading() as connection:
            return set(connection.scalars(mine))

    def record(self, run_id: str, news: RunUpdate) -> None:
        """Store a run's progress, unless it was cancelled or deleted meanwhile."""
        progress = as_json(news.progress) if news.progress else None
        values = {"status": news.summary.status, "summary": as_json(news.summary)}
        running = update(runs).filter_by(id=run_id, status="running")
        self._folder.execute(running.values(**values, progress=progress))

    def fail(self, run_id: str, message: str) -> None:
        """End a run for a cause outside its passes. The steps so far stay readable."""
        with self._database.reading() as connection:
            stored = connection.scalar(select(runs.c.summary).filter_by(id=run_id))
        if stored is not None:
            summary = decode(stored.encode(), Summary)
            last_pass = summary.passes[-1].name if summary.passes else ""
            summary.status, summary.error = (
                "failed",
                Failure(summary.steps, last_pass, None, message),
            )
            self.record(run_id, RunUpdate(summary))

    def interrupt(self, run_id: str) -> None:
        running = update(runs).filter_by(id=run_id, status="running")
        self._folder.execute(running.values(status="interrupted", progress=None))

    def recover(self) -> list[str]:
        """Mark the runs of servers that have died, and give their ids."""
        running = select(runs.c.id, runs.c.server_id).filter_by(status="running")
        with self._database.reading() as connection:
            rows = connection.execute(running).all()
        orphans = [row.id for row in rows if not self._folder.is_alive(row.server_id)]
        for run_id in orphans:
            self.interrupt(run_id)
        return orphans
