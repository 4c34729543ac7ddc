"""The application. Every module in routes/ adds its `router` under /api/v1."""

import importlib
import pkgutil
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import Scope

from passlens_server.service import Service
from passlens_server.web import page, routes, schemas
from passlens_server.web.access import Access
from passlens_server.web.guard import Guard


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        components = document.setdefault("components", {})
        components["schemas"] = dict(sorted((components["schemas"] | schemas.COMPONENTS).items()))
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{}, {"token": []}]
        return document


class _Assets(StaticFiles):
    async def check_config(self) -> None:
        """The page may be built after the server has started."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path.replace("\0", ""), scope)
        if path.startswith("assets"):  # Their names hold a hash of their content.
            response.headers["cache-control"] = "private, max-age=31536000, immutable"
        return response


def create_app(service: Service | None = None, token: str | None = None) -> FastAPI:
    """Without a service, the application is good only for its OpenAPI document."""
    app = _Api(
        title="PassLens",
        summary="Store graphs, run passes on them, and read the trace step by step.",
        version=version("passlens"),
        docs_url=None,
        redoc_url=None,
        default_response_class=Response,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _to_guard, RequestValidationError: _to_guard},
    )
    app.state.service = service
    app.state.has_token = bool(token)
    for module in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}."):
        router = importlib.import_module(module.name).router
        app.include_router(router, prefix="/api/v1", responses=schemas.problems())
    app.include_router(page.router)
    # As the default, not a mount, so that a wrong method on a route is still a 405.
    app.router.default = _Assets(directory=page.STATIC, check_dir=False)
    app.add_middleware(Access, token=token)
    app.add_middleware(Guard)
    return app


async def _to_guard(_request: Request, error: Exception) -> Response:
    """`Guard` formats every error, FastAPI's own too."""
    raise error
