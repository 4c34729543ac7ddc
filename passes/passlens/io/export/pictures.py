"""SVG and PNG, drawn by the page's own layout and painter, which run here in an embedded V8."""

import math
import re
from pathlib import Path

from passlens.engine.records import encode
from passlens.errors import UsageError
from passlens.ir import Graph
from passlens.ops import definitions

SCRIPT = Path(__file__).parent.parent / "drawing" / "draw.js"

# A PNG is twice the SVG's size, or as much smaller as these ask.
LONGEST_SIDE = 65_535
MOST_PIXELS = 64_000_000


def require_script() -> None:
    if not SCRIPT.is_file():
        raise UsageError(
            "pictures need the drawing script, which is not built; "
            "run `make install`, or `npm run build` in frontend/"
        )


def to_svg(graph: Graph) -> bytes:
    """The whole graph, and each of its subgraphs below it."""
    from py_mini_racer import MiniRacer  # V8 is slow to load, and most commands do without it.

    require_script()
    ops = {op: {"name": each.name, "family": each.family} for op, each in definitions().items()}
    request = encode({"nodes": list(graph), "ops": ops}).decode()
    with MiniRacer() as engine:
        engine.eval(SCRIPT.read_text(encoding="utf-8"))
        # The request goes in as a string value, so no name in it is ever read as code.
        return str(engine.call("passlens.drawSvg", request)).encode()


def to_png(graph: Graph) -> bytes:
    from resvg_py import svg_to_bytes

    svg = to_svg(graph).decode()
    width, height = map(float, re.findall(r'(?:width|height)="([\d.]+)"', svg[:200])[:2])
    scale = min(2, LONGEST_SIDE / max(width, height), math.sqrt(MOST_PIXELS / (width * height)))
    size = f'width="{max(1, int(width * scale))}" height="{max(1, int(height * scale))}"'
    return bytes(svg_to_bytes(svg_string=re.sub(r'width="\S+" height="\S+"', size, svg, count=1)))
