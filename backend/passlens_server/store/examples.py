"""Which stored graph or dump each example became."""

from sqlalchemy import delete, insert, select

from passlens_server.store.database import Database
from passlens_server.store.tables import examples


class Examples:
    def __init__(self, database: Database) -> None:
        self._database = database

    def item_id(self, key: str) -> str | None:
        """Return the id of the item made for an example. The user may have deleted it since."""
        with self._database.reading() as connection:
            item_id: str | None = connection.scalar(select(examples.c.item_id).filter_by(key=key))
        return item_id

    def remember(self, key: str, item_id: str) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(examples).filter_by(key=key))
            connection.execute(insert(examples).values(key=key, item_id=item_id))
