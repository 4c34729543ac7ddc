"""`passlens serve`: from a free port to a clean stop."""

import asyncio
import errno
import logging
import socket
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import uvicorn

from passlens.errors import UsageError
from passlens_server.config import Config
from passlens_server.importing import open_local
from passlens_server.jobs.catalog import check_extensions
from passlens_server.logs import log, set_up_logging
from passlens_server.models import RunInfo
from passlens_server.problems import ServiceError
from passlens_server.service import Service
from passlens_server.web.access import is_loopback
from passlens_server.web.app import create_app
from passlens_server.workers.extensions import Extensions

_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class _Server(uvicorn.Server):
    def __init__(self, service: Service, token: str | None) -> None:
        app = create_app(service, token)
        super().__init__(
            uvicorn.Config(
                app,
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_keep_alive=75,
                timeout_graceful_shutdown=3,
            )
        )
        self._service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # The service goes first, since open event streams end only when it has.
        await self._service.stop()
        await super().shutdown(sockets)
        self._service.store.close()


def serve(
    config: Config,
    extensions: Extensions,
    host: str,
    port: int,
    inputs: Sequence[Path],
    browse: bool,
) -> None:
    if not config.token and not is_loopback(host):
        raise UsageError(
            f"others can reach {host}, so serving there needs a token: set PASSLENS_TOKEN"
        )
    for path in (*extensions.plugins, *extensions.targets, *inputs):
        if not path.exists():
            raise UsageError(f"{path}: there is no such file or folder")
    set_up_logging(config)
    with _listen(host, port) as listener:
        asyncio.run(_serve(config, extensions, listener, inputs, browse))


async def _serve(
    config: Config,
    extensions: Extensions,
    listener: socket.socket,
    inputs: Sequence[Path],
    browse: bool,
) -> None:
    service, address = Service(config, extensions), _address_of(listener)
    try:
        await service.start()
        server = _Server(service, config.token)
        links = [address + await _open(service, path) for path in inputs]
        log("serving", address=address, data_dir=config.data_dir)
        print(f"PassLens is at {address} (Ctrl-C stops it)", *links, sep="\n  ", flush=True)
        if browse:
            first = links[0] if len(links) == 1 else address
            threading.Thread(target=webbrowser.open, args=[first], daemon=True).start()
        await asyncio.gather(server.serve([listener]), _check_extensions(service))
    finally:
        await service.stop()
        service.store.close()


async def _check_extensions(service: Service) -> None:
    """Warn about a plug-in that does not load. It is loaded again once it is edited."""
    try:
        await service.catalog()
        await service.workers.call(check_extensions)
    except ServiceError as error:
        if not service.is_stopping:
            log("runs are refused until this is fixed", logging.WARNING, cause=str(error))


async def _open(service: Service, path: Path) -> str:
    """Store an input, and give the page's path to it."""
    stored = await open_local(service, path, path.name or path.resolve().name)
    return f"/runs/{stored.id}" if isinstance(stored, RunInfo) else f"/graphs/{stored.id}"


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            text = f"port {port} is already in use; stop what uses it, or choose one with --port"
            raise UsageError(text) from None
        raise UsageError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    # Connections inherit it. Without it, every small reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = _ANY_ADDRESS.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
