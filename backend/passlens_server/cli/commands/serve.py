from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def serve(
    inputs: Annotated[
        list[Path] | None,
        Argument(metavar="[INPUT]...", help="Graphs, dump folders, archives or traces to open."),
    ] = None,
    host: Annotated[str, Option(help="Any but loopback needs PASSLENS_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    data_dir: Annotated[
        Path | None, Option(metavar="D", help="Default: the user's data folder.")
    ] = None,
    plugin: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A Python file, loaded again once edited. Repeatable."),
    ] = None,
    target: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A kernel table or a folder of them, to offer. Repeatable."),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the page.")] = False,
) -> None:
    """Serve the page and the API."""
    from passlens_server import serving
    from passlens_server.config import load_config
    from passlens_server.workers.extensions import Extensions

    config, extensions = load_config(data_dir), Extensions(tuple(plugin or ()), tuple(target or ()))
    with suppress(KeyboardInterrupt):
        serving.serve(config, extensions, host, port, inputs or [], browse=not no_browser)
