"""Renaming a graph or a run also renames what was named after it."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, Table, select, update

from passlens_server.store.rows import as_name
from passlens_server.store.tables import runs


def pass_on(
    connection: Connection, table: Table, where: ColumnElement[bool], old: str, new: str
) -> None:
    """Rename the rows named `old`, `old (...)` or `old, fixed`. The user's own names stay."""
    for item_id, name in connection.execute(select(table.c.id, table.c.name).where(where)).all():
        if name == old or name.startswith((f"{old} (", f"{old}, fixed")):
            renamed = as_name(new + name.removeprefix(old))
            connection.execute(update(table).filter_by(id=item_id).values(name=renamed))


def descendants(connection: Connection, run_ids: Collection[str]) -> set[str]:
    """Find the what-ifs of these runs, and theirs in turn."""
    found: set[str] = set()
    while run_ids:
        children = connection.scalars(select(runs.c.id).where(runs.c.parent_id.in_(run_ids)))
        run_ids = set(children) - found
        found.update(run_ids)
    return found
