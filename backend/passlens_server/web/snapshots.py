"""Sending the whole graph at a step."""

from asyncio import to_thread

from fastapi import Request, Response

from passlens_server.jobs.views import snapshot_at
from passlens_server.service import Service
from passlens_server.store.files import decompressed
from passlens_server.web.replies import JSON, reply
from passlens_server.web.uploads import while_connected


async def snapshot_reply(service: Service, request: Request, item_id: str, step: int) -> Response:
    """A checkpoint is sent as it is stored; any other step is replayed in a worker."""
    trace = service.store.trace(item_id)
    if not (checkpoint := trace.checkpoint_path(step)).exists():
        replaying = service.workers.call(snapshot_at, trace.path, step)
        return reply(await while_connected(request, replaying))
    content = await to_thread(checkpoint.read_bytes)
    plain = await to_thread(decompressed, content, checkpoint)  # which also checks it
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return reply(plain)
    return Response(content, headers={"content-encoding": "gzip"}, media_type=JSON)
