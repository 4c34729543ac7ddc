"""The members of a zip that is cut short. `zipfile` needs the directory at its end."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

_HEADER = struct.Struct("<4s 2x H H 4x I I 4x H H")
"""The mark, flags, method, checksum, packed size, and the lengths of the name and the extras."""
_MEMBER_MARK, _DESCRIPTOR_MARK = b"PK\x03\x04", b"PK\x07\x08"
_HAS_DESCRIPTOR, _IS_UTF8 = 0x8, 0x800
_LONGEST_DESCRIPTOR = 24
_UNSTATED_SIZE = 0xFFFFFFFF
_CHUNK = 1 << 14


def whole_members(file: IO[bytes]) -> Iterator[zipfile.ZipInfo]:
    """Rebuild the directory from the header before each member, as far as they are whole."""
    end, start = file.seek(0, 2), 0
    while start + _HEADER.size <= end:
        file.seek(start)
        mark, flags, method, checksum, size, name_length, extra = _HEADER.unpack(
            file.read(_HEADER.size)
        )
        if mark != _MEMBER_MARK:
            return
        name = file.read(name_length).decode("utf-8" if flags & _IS_UTF8 else "cp437", "replace")
        data_start = file.seek(extra, 1)
        if flags & _HAS_DESCRIPTOR or size == _UNSTATED_SIZE:
            is_empty = method != zipfile.ZIP_DEFLATED and name.endswith("/")
            size = 0 if is_empty else _deflated_size(file)
        if size is None or data_start + size > end:
            return
        entry = zipfile.ZipInfo(name)
        entry.flag_bits, entry.compress_type, entry.compress_size = flags, method, size
        entry.header_offset, start = data_start, data_start + size
        if flags & _HAS_DESCRIPTOR:
            file.seek(start)
            descriptor = file.read(_LONGEST_DESCRIPTOR + len(_MEMBER_MARK))
            if len(fields := descriptor.removeprefix(_DESCRIPTOR_MARK)) < 4:
                return
            checksum = int.from_bytes(fields[:4], "little")
            start += descriptor.find(_MEMBER_MARK, 12) if _MEMBER_MARK in descriptor[12:] else end
        # The true size may be unstated. Reading ends with the packed bytes, and checks the sum.
        entry.CRC, entry.file_size = checksum, 1 << 62
        yield entry


def open_member(file: IO[bytes], entry: zipfile.ZipInfo) -> IO[bytes]:
    """Open one of `whole_members`, whose `header_offset` is that of its data."""
    file.seek(entry.header_offset)
    return zipfile.ZipExtFile(file, "r", entry)  # type: ignore[return-value]


def _deflated_size(file: IO[bytes]) -> int | None:
    """Find where a member of unstated size ends by inflating it. None if it does not."""
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    try:
        while not inflater.eof and (chunk := file.read(_CHUNK)):
            inflater.decompress(chunk)
            size += len(chunk)
    except zlib.error:
        return None
    return size - len(inflater.unused_data) if inflater.eof else None
