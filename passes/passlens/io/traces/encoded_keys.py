"""Finding keys in encoded JSON without decoding it. It must be compact, as `encode` writes it."""

from collections.abc import Iterable

import numpy as np

_WORD = 8


def colons_after(content: bytes, keys: Iterable[str]) -> list[int]:
    """Find the position of the colon after each of these keys, and after a few that end alike.

    One pass compares the 8 bytes before every colon, where `find` would need a pass for each key.
    """
    if len(content) <= _WORD:
        return []
    colons = np.flatnonzero(np.frombuffer(content, np.uint8, offset=_WORD) == ord(":"))
    words = np.ndarray(len(content) - _WORD, "<u8", content, strides=1)[colons]
    is_wanted = np.zeros(len(words), bool)
    for key in keys:
        ending = f'"{key}"'.encode()[-_WORD:]
        is_wanted |= words >> 8 * (_WORD - len(ending)) == int.from_bytes(ending, "little")
    positions: list[int] = (colons[is_wanted] + _WORD).tolist()
    return positions
