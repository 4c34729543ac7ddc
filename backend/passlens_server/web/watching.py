"""A job that one request waits for: it can be watched, and it ends if the client hangs up."""

from collections.abc import Callable
from typing import Annotated, TypeVar, TypeVarTuple

from fastapi import Depends, Query, Request

from passlens_server.web.parameters import TheService
from passlens_server.web.uploads import while_connected

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

TICKET = r"^[\w-]{8,64}$"
_ABOUT = "Any random name. While this request waits, `GET /progress/{ticket}` says how far it is."


class Watcher:
    def __init__(
        self,
        service: TheService,
        request: Request,
        ticket: Annotated[str | None, Query(pattern=TICKET, description=_ABOUT)] = None,
    ) -> None:
        self._service = service
        self._request = request
        self._ticket = ticket

    async def call(self, job: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Call a job in a worker, once the request's body has been received."""
        reports = self._service.progress

        async def keep(news: bytes) -> None:
            if self._ticket:
                reports[self._ticket] = news

        work = self._service.workers.call(
            job, *arguments, lane="parse", on_news=keep, is_watched=True
        )
        try:
            return await while_connected(self._request, work)
        finally:
            reports.pop(self._ticket or "", None)


TheWatcher = Annotated[Watcher, Depends()]
