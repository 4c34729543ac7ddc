from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def serve(
    inputs: Annotated[
        list[Path] | None,
        Argument(metavar="[INPUT]...", help="Graph files, dump folders or archives to open."),
    ] = None,
    host: Annotated[str, Option(help="Any but loopback needs PASSLENS_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    data_dir: Annotated[
        Path | None, Option(metavar="D", help="Default: the user's data folder.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the page.")] = False,
) -> None:
    """Serve the page and the API."""
    from passlens_server import serving
    from passlens_server.config import load_config

    with suppress(KeyboardInterrupt):
        serving.serve(load_config(data_dir), host, port, inputs or [], browse=not no_browser)
