"""Streaming a request's files to disk. A client's file name is a label, never a path."""

import asyncio
import os
from asyncio import to_thread
from collections.abc import Awaitable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect

from passlens.io.text import readable_name
from passlens_server import limits
from passlens_server.problems import refusal
from passlens_server.web.guard import allow_body

T = TypeVar("T")

_MULTIPART = "multipart/form-data"


class Upload(NamedTuple):
    path: Path
    name: str
    """As the client gave it, with `/` between folders; empty for a plain body."""


def multipart_body(schema: dict[str, Any]) -> dict[str, Any]:
    """The OpenAPI `content` for a form whose field `file` has this schema."""
    form = {"type": "object", "properties": {"file": schema}, "required": ["file"]}
    return {_MULTIPART: {"schema": form}}


async def receive_files(request: Request, folder: Path) -> list[Upload]:
    """The multipart fields `file`, or else the body itself, stored as 0, 1, 2... in `folder`."""
    allow_body(request, limits.UPLOAD_BYTES)
    media_type, parameters = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() != _MULTIPART.encode():
        with (folder / "0").open("wb") as file:
            async for chunk in request.stream():
                await to_thread(file.write, chunk)
        return [Upload(folder / "0", "")]
    form = _Form(folder)
    try:
        parser = form.parser(parameters.get(b"boundary", b""))
        async for chunk in request.stream():
            await to_thread(parser.write, chunk)
    except FormParserError as error:
        raise refusal(400, f"the body is not a multipart form: {error}", field="file") from None
    finally:
        form.close_file()
    if not form.is_whole:
        raise refusal(400, "the form ends too early; was the upload cut short?", field="file")
    if not form.uploads:
        raise refusal(422, "the form has no field 'file'", field="file")
    return form.uploads


async def while_connected(request: Request, work: Awaitable[T]) -> T:
    """Wait for work on a received body. If the client hangs up first, cancel it."""

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.ensure_future(work), asyncio.ensure_future(hang_up())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
        if watching.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        watching.cancel()
        await asyncio.gather(working, watching, return_exceptions=True)


class _Form:
    def __init__(self, folder: Path) -> None:
        self.uploads: list[Upload] = []
        self.is_whole = False
        self._folder = folder
        self._file: BinaryIO | None = None
        self._header_name = self._header_value = self._disposition = b""

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": self._add_to_name,
                "on_header_value": self._add_to_value,
                "on_header_end": self._end_header,
                "on_headers_finished": self._open_file,
                "on_part_data": self._write,
                "on_part_end": self.close_file,
                "on_end": self._end,
            },
        )

    def close_file(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _add_to_name(self, data: bytes, start: int, end: int) -> None:
        self._header_name += data[start:end]

    def _add_to_value(self, data: bytes, start: int, end: int) -> None:
        self._header_value += data[start:end]

    def _end_header(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._disposition = self._header_value
        self._header_name = self._header_value = b""

    def _open_file(self) -> None:
        _, parameters = parse_options_header(self._disposition)
        self._disposition = b""
        if parameters.get(b"name") == b"file":
            limits.UPLOAD_FILES.check(len(self.uploads) + 1)
            given = os.fsdecode(parameters.get(b"filename", b""))
            name = readable_name(given).replace("\\", "/")
            self.uploads.append(Upload(self._folder / str(len(self.uploads)), name))
            self._file = self.uploads[-1].path.open("wb")

    def _write(self, data: bytes, start: int, end: int) -> None:
        if self._file:
            self._file.write(data[start:end])

    def _end(self) -> None:
        self.is_whole = True
