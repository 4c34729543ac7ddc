"""The data folder: one folder for each graph and run, and one lock for each live server.

A folder is listed as loose from before it exists until a row owns it, and again from the moment
its row is deleted. So a crash leaves nothing behind, and nothing unlisted is ever removed.
"""

import secrets
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Executable, delete, insert, select, update

from passlens_server.problems import DISK_FULL, ServiceError, refusal
from passlens_server.store.ballast import FOR_DELETING, Ballast
from passlens_server.store.database import Database
from passlens_server.store.files import sync
from passlens_server.store.tables import loose_folders

T = TypeVar("T")


def new_id() -> str:
    return secrets.token_hex(8)


class DataFolder:
    def __init__(self, root: Path, database: Database, ballast: Ballast) -> None:
        self.server_id = new_id()
        self._database = database
        self._items = root / "items"
        self._servers = root / "servers"
        self._ballast = ballast
        for folder in (self._items, self._servers):
            folder.mkdir(exist_ok=True)
        self._presence = self._lock_of(self.server_id)
        with FileLock(root / "start.lock"):
            self._presence.acquire()
            database.upgrade()
            for lock in self._servers.iterdir():
                self.is_alive(lock.name)
        self._ballast.lay()

    def path(self, item_id: str) -> Path:
        return self._items / item_id

    def reserve(self) -> str:
        """Create an empty folder and return its id. Either `keep` or `abandon` it."""
        if not self._ballast.lay():
            raise refusal(507, DISK_FULL)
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
        shutil.rmtree(self.path(item_id), ignore_errors=True)
        self.execute(update(loose_folders).where(mine).values(server_id=None))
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
                    # On a full disk the row waits for a later sweep.
                    with suppress(ServiceError):
                        self.execute(delete(loose_folders).filter_by(id=row.id))
        self._ballast.lay()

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

    def record(self, change: Callable[[Connection], T], *, is_deletion: bool = False) -> T:
        """Run a transaction that must get through on a full disk, at the cost of the ballast."""

        def write() -> T:
            with self._database.writing() as connection:
                return change(connection)

        keep = 0 if is_deletion else FOR_DELETING
        return self._ballast.spend_on(write, self._database.shorten_log, keep=keep)

    def execute(self, statement: Executable) -> None:
        """`record` one statement."""
        self.record(lambda connection: connection.execute(statement))

    def close(self) -> None:
        self._presence.release()
        (self._servers / self.server_id).unlink(missing_ok=True)

    def _lock_of(self, server_id: str) -> FileLock:
        return FileLock(self._servers / server_id, blocking=False, thread_local=False)
