"""The data folder: one folder for each graph and run, and one lock for each live server.

A folder is listed as loose from before it exists until a row owns it, and again from the moment
its row is deleted. So a crash leaves nothing behind, and nothing unlisted is ever removed.
"""

import secrets
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, delete, insert, select, update

from passlens_server.store.database import Database
from passlens_server.store.files import sync, write_whole
from passlens_server.store.tables import loose_folders

_BALLAST_BYTES = 1 << 20


def new_id() -> str:
    return secrets.token_hex(8)


class DataFolder:
    def __init__(self, root: Path, database: Database) -> None:
        self.server_id = new_id()
        self._database = database
        self._items = root / "items"
        self._servers = root / "servers"
        self._ballast = root / "ballast"
        for folder in (self._items, self._servers):
            folder.mkdir(exist_ok=True)
        self._presence = self._lock_of(self.server_id)
        with FileLock(root / "start.lock"):
            self._presence.acquire()
            database.upgrade()
            for lock in self._servers.iterdir():
                self.is_alive(lock.name)
        self._lay_ballast()

    def path(self, item_id: str) -> Path:
        return self._items / item_id

    def reserve(self) -> str:
        """Create an empty folder and return its id. Either `keep` or `abandon` it."""
        item_id = new_id()
        with self._database.writing() as connection:
            connection.execute(insert(loose_folders).values(id=item_id, server_id=self.server_id))
        self.path(item_id).mkdir()
        return item_id

    def keep(self, connection: Connection, item_id: str) -> None:
        """Call it in the transaction that adds the folder's row."""
        sync(self.path(item_id))
        sync(self._items)
        connection.execute(delete(loose_folders).where(loose_folders.c.id == item_id))

    def abandon(self, item_id: str) -> None:
        """Remove a reserved folder, unless it was kept."""
        mine = loose_folders.c.id == item_id
        with self._database.reading() as connection:
            if not connection.scalar(select(loose_folders.c.id).where(mine)):
                return
        self.make_room()
        with self._database.writing() as connection:
            connection.execute(update(loose_folders).where(mine).values(server_id=None))
        self.sweep()

    def discard(self, connection: Connection, item_ids: Iterable[str]) -> None:
        """Call it in the transaction that deletes the folders' rows, and `sweep` after that."""
        for item_id in item_ids:
            connection.execute(insert(loose_folders).values(id=item_id))

    def sweep(self) -> None:
        """Remove the loose folders that no live server is filling."""
        with self._database.reading() as connection:
            rows = connection.execute(select(loose_folders)).all()
        for row in rows:
            if row.server_id is None or not self.is_alive(row.server_id):
                shutil.rmtree(self.path(row.id), ignore_errors=True)
                if not self.path(row.id).exists():
                    with self._database.writing() as connection:
                        connection.execute(delete(loose_folders).filter_by(id=row.id))
        self._lay_ballast()

    def is_alive(self, server_id: str) -> bool:
        """The system drops a server's lock however it ends, so no timeout is needed."""
        if server_id == self.server_id:
            return True
        try:
            with self._lock_of(server_id):
                pass
        except Timeout:
            return True
        (self._servers / server_id).unlink(missing_ok=True)
        return False

    def make_room(self) -> None:
        """On a full disk, delete a padding file, to make room for recording a change."""
        if shutil.disk_usage(self._items).free < _BALLAST_BYTES:
            self._ballast.unlink(missing_ok=True)

    def close(self) -> None:
        self._presence.release()
        (self._servers / self.server_id).unlink(missing_ok=True)

    def _lay_ballast(self) -> None:
        if not self._ballast.exists() and shutil.disk_usage(self._items).free > 3 * _BALLAST_BYTES:
            with suppress(OSError):
                write_whole(self._ballast, secrets.token_bytes(_BALLAST_BYTES))

    def _lock_of(self, server_id: str) -> FileLock:
        return FileLock(self._servers / server_id, blocking=False, thread_local=False)
