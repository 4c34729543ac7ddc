"""Stored graphs."""

from datetime import UTC
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import Connection, Row, delete, insert, select, update

from passlens.engine.records import decode
from passlens_server.models import GraphFacts, GraphInfo
from passlens_server.store.data_folder import DataFolder
from passlens_server.store.database import Database
from passlens_server.store.names import pass_on
from passlens_server.store.rows import as_json, as_name, missing, newest, now, with_id
from passlens_server.store.tables import graphs, runs


class Graphs:
    def __init__(self, database: Database, folder: DataFolder) -> None:
        self._database = database
        self._folder = folder

    def add(self, graph_id: str, name: str, facts: GraphFacts) -> GraphInfo:
        """Publish a reserved folder that a worker has filled."""
        row = {"id": graph_id, "name": as_name(name), "created": now(), "facts": as_json(facts)}
        with self._database.writing() as connection:
            self._folder.keep(connection, graph_id)
            return _info(connection.execute(insert(graphs).values(row).returning(graphs)).one())

    def get(self, graph_id: str) -> GraphInfo:
        with self._database.reading() as connection:
            row = connection.execute(select(graphs).where(with_id(graphs, graph_id))).first()
        if row is None:
            raise missing("graph", graph_id)
        return _info(row)

    def page(self, offset: int, limit: int) -> tuple[list[GraphInfo], int]:
        with self._database.reading() as connection:
            rows, total = newest(connection, graphs, offset, limit)
        return [_info(row) for row in rows], total

    def rename(self, graph_id: str, name: str) -> GraphInfo:
        """Rename a graph, and the runs that are named after it."""
        old = self.get(graph_id).name
        with self._database.writing() as connection:
            pass_on(connection, runs, runs.c.graph_id == graph_id, old, name)
            renaming = update(graphs).where(with_id(graphs, graph_id)).values(name=as_name(name))
            connection.execute(renaming)
        return self.get(graph_id)

    def delete(self, graph_id: str) -> None:
        """Delete a graph and all its runs."""

        def remove(connection: Connection) -> None:
            # The lock keeps a new run from slipping in between the two deletions.
            locking = select(graphs.c.id).where(with_id(graphs, graph_id)).with_for_update()
            if not connection.scalar(locking):
                raise missing("graph", graph_id)
            its_runs = delete(runs).filter_by(graph_id=graph_id).returning(runs.c.id)
            self._folder.discard(connection, [graph_id, *connection.scalars(its_runs)])
            connection.execute(delete(graphs).filter_by(id=graph_id))

        self._folder.record(remove, is_deletion=True)
        self._folder.sweep()


def _info(row: Row[Any]) -> GraphInfo:
    facts = asdict(decode(row.facts.encode(), GraphFacts)) | {"name": row.name}
    return GraphInfo(**facts, id=row.id, created=row.created.replace(tzinfo=UTC))
