"""What the tables of graphs and runs have in common."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, func, select

from passlens.engine.records import encode
from passlens_server.problems import ServiceError, refusal

MAX_NAME_LENGTH = 500


def now() -> datetime:
    """Return the time in UTC without a zone, which both databases store alike."""
    return datetime.now(UTC).replace(tzinfo=None)


def as_json(value: object) -> str:
    return encode(value).decode()


def as_name(text: str) -> str:
    """PostgreSQL cannot store a NUL, even in text."""
    return text.replace("\0", "\ufffd")[:MAX_NAME_LENGTH]


def with_id(table: Table, item_id: str) -> ColumnElement[bool]:
    return table.c.id == as_name(item_id)


def missing(kind: str, item_id: str) -> ServiceError:
    return refusal(404, f"there is no {kind} with the id '{as_name(item_id)}'")


def newest(
    connection: Connection, table: Table, offset: int, limit: int, *where: ColumnElement[bool]
) -> tuple[Sequence[Row[Any]], int]:
    """Return one page of rows, newest first, and the number of all rows."""
    query = select(table).where(*where).order_by(table.c.created.desc(), table.c.id)
    rows = connection.execute(query.offset(offset).limit(limit)).all()
    total = connection.execute(select(func.count()).select_from(table).where(*where)).scalar_one()
    return rows, total
