"""`passlens serve`: from a free port to a clean stop."""

import asyncio
import errno
import socket
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import uvicorn

from passlens.errors import UsageError
from passlens_server.config import Config
from passlens_server.logs import log, set_up_logging
from passlens_server.service import Service
from passlens_server.web.access import is_loopback
from passlens_server.web.app import create_app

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


def serve(config: Config, host: str, port: int, inputs: Sequence[Path], browse: bool) -> None:
    if not config.token and not is_loopback(host):
        raise UsageError(
            f"others can reach {host}, so serving there needs a token: set PASSLENS_TOKEN"
        )
    set_up_logging(config)
    with _listen(host, port) as listener:
        asyncio.run(_serve(config, listener, inputs, browse))


async def _serve(
    config: Config, listener: socket.socket, inputs: Sequence[Path], browse: bool
) -> None:
    service, address = Service(config), _address_of(listener)
    try:
        await service.start()
        server = _Server(service, config.token)
        links = [address + await _open(service, path) for path in inputs]
        log("serving", address=address, data_dir=config.data_dir)
        print(f"PassLens is at {address} (Ctrl-C stops it)", *links, sep="\n  ", flush=True)
        if browse:
            first = links[0] if len(links) == 1 else address
            threading.Thread(target=webbrowser.open, args=[first], daemon=True).start()
        await server.serve([listener])
    finally:
        await service.stop()
        service.store.close()


async def _open(service: Service, path: Path) -> str:
    """Store an input, and give the page's path to it."""
    return f"/graphs/{(await service.add_local_graph(path, path.name)).id}"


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
