"""SVG and PNG, drawn by the page's own layout and painter, which run here in QuickJS."""

import json
import math
import re
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

import quickjs  # type: ignore[import-untyped]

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
    require_script()
    request, drawn = drawing_request(graph), Future[str]()
    # A signal cannot stop QuickJS, so it gets a thread, and this one stays open to Ctrl-C.
    Thread(target=_draw, args=(request, drawn), daemon=True).start()
    return drawn.result().encode(errors="replace")


def drawing_request(graph: Graph) -> str:
    ops = {op: {"name": each.name, "family": each.family} for op, each in definitions().items()}
    return encode({"nodes": list(graph), "ops": ops}).decode()


def _draw(request: str, drawn: Future[str]) -> None:
    try:
        engine = quickjs.Context()
        engine.eval(SCRIPT.read_text(encoding="utf-8"))
        # The request goes in as a string value, so no name in it is ever read as code. The reply
        # comes as JSON, because the binding cannot return a string that was built by joining.
        draw = engine.eval("request => JSON.stringify(passlens.drawSvg(request))")
        drawn.set_result(json.loads(draw(request)))
    except Exception as error:
        drawn.set_exception(error)


def to_png(graph: Graph) -> bytes:
    from resvg_py import svg_to_bytes

    svg = to_svg(graph).decode()
    width, height = map(float, re.findall(r'(?:width|height)="([\d.]+)"', svg[:200])[:2])
    scale = min(2, LONGEST_SIDE / max(width, height), math.sqrt(MOST_PIXELS / (width * height)))
    size = f'width="{max(1, int(width * scale))}" height="{max(1, int(height * scale))}"'
    return bytes(svg_to_bytes(svg_string=re.sub(r'width="\S+" height="\S+"', size, svg, count=1)))
