"""Starting worker processes: as forks of the fork server on Linux, and from scratch elsewhere."""

import asyncio
import os
import socket
import sys
from asyncio import StreamReader, StreamWriter
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

from passlens_server.workers.forking import CAN_FORK

_SECRETS = ("PASSLENS_TOKEN", "PASSLENS_DATABASE_URL", "PGPASSWORD")
_BUFFER_BYTES = 1 << 22


class Launcher:
    def __init__(self) -> None:
        self._processes: list[Process] = []
        self._fork_server: socket.socket | None = None

    async def launch(self) -> tuple[StreamReader, StreamWriter]:
        """Start a worker, and return its output and its input."""
        if not CAN_FORK:
            process = await self._start(stdin=PIPE, stdout=PIPE)
            assert process.stdout
            assert process.stdin
            return process.stdout, process.stdin
        ours, theirs = socket.socketpair()
        with theirs:
            while not self._request_fork(theirs):
                self._fork_server, requests = socket.socketpair()
                with requests:
                    await self._start("--fork", stdin=requests.fileno(), stdout=2)
        return await asyncio.open_connection(sock=ours, limit=_BUFFER_BYTES)

    async def close(self) -> None:
        if self._fork_server:
            self._fork_server.close()
        for process in self._processes:
            with suppress(ProcessLookupError):
                process.kill()
            # A process counts as ended only once its pipe has been drained.
            while process.stdout and await process.stdout.read(_BUFFER_BYTES):
                pass
            await process.wait()

    def _request_fork(self, connection: socket.socket) -> bool:
        """Send a socket to the fork server. Returns False if none is running."""
        if self._fork_server:
            with suppress(ConnectionError):
                return bool(socket.send_fds(self._fork_server, [b"."], [connection.fileno()]))
            self._fork_server.close()
        return False

    async def _start(self, *arguments: str, stdin: int, stdout: int) -> Process:
        environment = {key: value for key, value in os.environ.items() if key not in _SECRETS}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __package__, *arguments),
            stdin=stdin,
            stdout=stdout,
            env={"OPENBLAS_NUM_THREADS": "1", **environment},
            limit=_BUFFER_BYTES,
            # Ctrl-C is for the server, which ends its workers in good order.
            start_new_session=True,
        )
        self._processes = [*(each for each in self._processes if each.returncode is None), process]
        return process
