"""The store as a whole."""

from pathlib import Path

from passlens.errors import UsageError
from passlens_server.store.ballast import Ballast
from passlens_server.store.data_folder import DataFolder
from passlens_server.store.database import Database
from passlens_server.store.examples import Examples
from passlens_server.store.graphs import Graphs
from passlens_server.store.queue import Queue
from passlens_server.store.runs import Runs
from passlens_server.store.trace_folder import TraceFolder


class Store:
    """Its calls block, so a coroutine makes them in a thread."""

    def __init__(self, data_dir: Path, database_url: str | None = None) -> None:
        root = data_dir.expanduser().resolve()
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            ballast = Ballast(root)
            ballast.make_room_to_start()
            self.database = Database(database_url, root)
            self.database.check_version()
            self.folder = DataFolder(root, self.database, ballast)
        except OSError as error:
            raise UsageError(f"cannot use {root} as the data folder: {error.strerror}") from None
        self.graphs = Graphs(self.database, self.folder)
        self.runs = Runs(self.database, self.folder)
        self.examples = Examples(self.database)
        self.queue = Queue(self.database, self.folder)

    def trace(self, item_id: str) -> TraceFolder:
        """The files of a graph or a run, by an id that the database has confirmed."""
        return TraceFolder(self.folder.path(item_id))

    def close(self) -> None:
        self.folder.close()
        self.database.close()
