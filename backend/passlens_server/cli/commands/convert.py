from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from passlens.io import load
from passlens.io.reading import collector_paused
from passlens.io.writing import save, writer_for
from passlens_server.cli.output import print_warnings


def convert(
    file: Annotated[Path, Argument(metavar="INPUT", help="Any graph file.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT", help="Its extension chooses the format.")
    ],
) -> None:
    """Read any graph file as it is, and write it as .onnx, .json, .pir, .svg, .png or .dot."""
    writer_for(output)
    with collector_paused():
        graph = load(file)
        print_warnings(graph.warnings)
        print_warnings(save(graph, output))
