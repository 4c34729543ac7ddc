"""The connection to SQLite or PostgreSQL, and the upgrade of its schema."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from passlens.errors import UsageError
from passlens_server.problems import DISK_FULL, ServiceError, refusal

_MIGRATIONS = Path(__file__).with_name("migrations")
_POSTGRES_DISK_FULL = "53100"


class Database:
    def __init__(self, url: str | None, data_dir: Path) -> None:
        self._url = _parse_url(url, data_dir)
        self._is_sqlite = self._url.get_backend_name() == "sqlite"
        # SQLite's own wait for the writer's lock is a sleep, so our threads queue here instead.
        self._write_lock = threading.Lock() if self._is_sqlite else nullcontext()
        try:
            self._engine = create_engine(
                self._url,
                pool_pre_ping=not self._is_sqlite,
                connect_args={"timeout": 30} if self._is_sqlite else {"connect_timeout": 10},
            )
        except ImportError:
            raise UsageError("PostgreSQL needs the extra: pip install '.[postgres]'") from None
        if self._is_sqlite:
            event.listen(self._engine, "connect", _set_up_sqlite)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with _database_errors_as_problems(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Open a transaction for writing."""
        with self._write_lock, _database_errors_as_problems(), self._engine.begin() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def shorten_log(self) -> None:
        """Empty SQLite's log into its database, so that the next write reuses the log's room."""
        if self._is_sqlite:
            with suppress(ServiceError), self._write_lock, self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(RESTART)")

    def check_version(self) -> None:
        """Refuse a database that cannot be opened or is too new. Nothing is written."""
        try:
            with self._engine.connect() as connection:
                found = MigrationContext.configure(connection).get_current_heads()
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise UsageError(f"cannot open the database {self._url}: {cause}") from None
        known = [script.revision for script in ScriptDirectory(_MIGRATIONS).walk_revisions()]
        if unknown := set(found).difference(known):
            self.close()
            raise UsageError(
                f"the database {self._url} has schema version {min(unknown)}, from a newer "
                f"PassLens; this one reads up to {known[0]}. Nothing was changed."
            )

    def upgrade(self) -> None:
        if self._is_sqlite:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        config = AlembicConfig()
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        with self.writing() as config.attributes["connection"]:
            command.upgrade(config, "head")

    def close(self) -> None:
        self._engine.dispose()


def _parse_url(text: str | None, data_dir: Path) -> URL:
    if text is None:
        return URL.create("sqlite", database=str(data_dir / "passlens.db"))
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise UsageError("PASSLENS_DATABASE_URL must be postgresql://USER@HOST/NAME or sqlite:///FILE")


def _set_up_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    with closing(connection.cursor()) as cursor:
        cursor.execute("PRAGMA foreign_keys=ON")
        # A short log, so that deleting frees the disk.
        cursor.execute("PRAGMA wal_autocheckpoint=64")
        cursor.execute("PRAGMA journal_size_limit=262144")


@contextmanager
def _database_errors_as_problems() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        is_full = getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        if is_full or getattr(error.orig, "sqlstate", None) == _POSTGRES_DISK_FULL:
            raise refusal(507, DISK_FULL) from error
        raise refusal(503, "the database does not answer; try again shortly") from error
