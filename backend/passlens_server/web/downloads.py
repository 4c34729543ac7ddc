"""Sending a file for the browser to save."""

import re
from asyncio import to_thread
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

# For HTML too, so that no browser runs it as a page of this server.
DOWNLOAD = "application/octet-stream"


async def download_reply(path: Path, name: str, extension: str) -> Response:
    """Once this returns, the file can be read to its end even if its folder is removed."""
    stem = re.sub(r"[^\w.-]+", "_", name)[:100]
    headers = {
        "content-disposition": f"attachment; filename*=UTF-8''{quote(stem)}.{extension}",
        "content-length": str(path.stat().st_size),
    }
    file = await to_thread(path.open, "rb")
    return StreamingResponse(_blocks(file), headers=headers, media_type=DOWNLOAD)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while block := file.read(1 << 20):
            yield block
