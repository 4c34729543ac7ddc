"""The built page, the API's documentation, and the few small pages that stand in for them."""

import secrets
from collections.abc import Mapping
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from passlens_server.web.guard import content_policy

STATIC = Path(__file__).parent.parent / "static"

router = APIRouter(include_in_schema=False)

_NONCE = "__CSP_NONCE__"
_NOTICE = f"""<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<title>PassLens</title><style nonce="{_NONCE}">
:root {{ color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }}
main {{ max-width: 26rem; margin: 22vh auto 0; padding: 0 1rem }}
h1 {{ font-size: 1.3rem }} form {{ display: grid; gap: .5rem }}
input, button {{ font: inherit; padding: .45rem .6rem }} [role=alert] {{ color: #d1453b }}
</style><main>"""
_NOT_BUILT = """<p>The API works, but this installation was made without the page. Building it needs
Node.js 20 and npm: run <code>make install</code> in a checkout, or install a built wheel.</p>"""
_DOCS = """<!doctype html><html lang="en"><meta charset="utf-8"><title>PassLens API</title>
<link rel="icon" href="data:,"><link rel="stylesheet" href="/swagger/swagger-ui.css">
<div id="docs"></div><script src="/swagger/swagger-ui-bundle.js"></script>
<script src="/docs/start.js"></script>"""
_START_DOCS = 'SwaggerUIBundle({ url: "/openapi.json", dom_id: "#docs", validatorUrl: null });\n'


def notice_page(
    title: str, body: str, status: int, headers: Mapping[str, str] | None = None
) -> Response:
    """`title` and `body` are our own HTML, never a user's text."""
    return _html(f"{_NOTICE}<h1>PassLens: {title}</h1>{body}</main>", status, headers)


@router.api_route("/", methods=["GET", "HEAD"])
@router.api_route("/editor", methods=["GET", "HEAD"])
@router.api_route("/graphs/{_:path}", methods=["GET", "HEAD"])
@router.api_route("/runs/{_:path}", methods=["GET", "HEAD"])
def page() -> Response:
    try:
        return _html((STATIC / "index.html").read_text("utf-8"))
    except FileNotFoundError:
        return _not_built()


@router.get("/docs")
def docs() -> Response:
    return _html(_DOCS) if (STATIC / "swagger").is_dir() else _not_built()


@router.get("/docs/start.js")
def start_docs() -> Response:
    return Response(_START_DOCS, media_type="text/javascript")


def _not_built() -> Response:
    return notice_page("the page is not built", _NOT_BUILT, 503)


def _html(text: str, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """The nonce lets the page's own code add style sheets, as its editor does."""
    nonce = secrets.token_urlsafe(16)
    policy = {"content-security-policy": content_policy(nonce), **(headers or {})}
    return HTMLResponse(text.replace(_NONCE, nonce), status, policy)
