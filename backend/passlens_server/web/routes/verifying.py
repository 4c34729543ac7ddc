"""Holding a prediction against a real compile."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from passlens.analysis.verify.report import Verification
from passlens.options import JsonOptions
from passlens_server.jobs.conversions import Subject
from passlens_server.jobs.verifying import Form, verify
from passlens_server.problems import refusal
from passlens_server.service import Service
from passlens_server.web.parameters import TheGraph, TheRun, TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns
from passlens_server.web.uploads import multipart_body, receive_files, while_connected

router = APIRouter(tags=["conversions"])

TheForm = Annotated[
    Form, Query(alias="format", description="`toml` gives the target that `--learn` writes.")
]

_TOML = "application/toml"
_REPLIES = returns(Verification)
_REPLIES[200]["content"][_TOML] = {"schema": {"type": "string"}}
_FILES = multipart_body({"type": "array", "items": {"type": "string", "format": "binary"}})
_WITH_FILES = {"requestBody": {"required": True, "content": _FILES}}


@router.post("/graphs/{id}/verification", responses=_REPLIES, openapi_extra=_WITH_FILES)
async def verify_graph(
    service: TheService,
    request: Request,
    graph: TheGraph,
    form: TheForm = "json",
    target: Annotated[str | None, Query(description="The chip, if the files do not say.")] = None,
) -> Response:
    """What `passlens verify --json` prints, against the `.om`, dump or profile in the body.

    The graph is run with the chip, shapes and flags that the files record. They are not kept.
    """
    subject = Subject(service.store.folder.path(graph.id))
    return await _verified(service, request, subject, {"target": target} if target else {}, form)


@router.post("/runs/{id}/verification", responses=_REPLIES, openapi_extra=_WITH_FILES)
async def verify_run(
    service: TheService, request: Request, run: TheRun, form: TheForm = "json"
) -> Response:
    """The same for the result of a finished run, with the run's own options."""
    if not run.settings.passes:
        raise refusal(422, "a dump is a real compile already; verify a model against it")
    if run.status != "done":
        raise refusal(409, f"the run '{run.name}' is {run.status}; only a result can be verified")
    path = service.store.folder.path
    subject = Subject(path(run.id), run.steps, run, path(run.graph_id) if run.graph_id else None)
    return await _verified(service, request, subject, {}, form)


async def _verified(
    service: Service, request: Request, subject: Subject, options: JsonOptions, form: Form
) -> Response:
    async with service.new_folder() as folder:
        uploads = await receive_files(request, folder)
        files = [(upload.name or "request body", upload.path) for upload in uploads]
        verifying = service.workers.call(verify, subject, files, options, form)
        content = await while_connected(request, verifying)
    return Response(content, media_type=_TOML) if form == "toml" else reply(content)
