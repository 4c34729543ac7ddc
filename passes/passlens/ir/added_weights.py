"""The weights that passes compute. Like a file's, they stay out of the IR and out of traces."""

import hashlib
import re
from typing import Protocol

import numpy as np

from passlens.ir.constant import Array, WeightSource
from passlens.ir.dtypes import numpy_dtype

_KEY = re.compile(r"added:(?P<dtype>\w+):(?P<dims>[\dx]*):(?P<digest>[0-9a-f]{32})")


class ByteStore(Protocol):
    """Where the added weights are kept, by digest: a dict, or a folder of the service."""

    def get(self, digest: str, /) -> bytes | None: ...

    def __setitem__(self, digest: str, data: bytes, /) -> None: ...


class AddedWeights:
    """A file's weights and those that passes added. A key follows from the content alone."""

    def __init__(self, source: WeightSource | None, store: ByteStore | None = None) -> None:
        self.source = source
        self._store: ByteStore = {} if store is None else store

    def add(self, array: Array) -> str:
        data = array.tobytes()
        digest = hashlib.sha256(data).hexdigest()[:32]
        self._store[digest] = data
        return f"added:{array.dtype.name}:{'x'.join(map(str, array.shape))}:{digest}"

    def load(self, key: str) -> Array | None:
        if (added := _KEY.fullmatch(key)) and (data := self._store.get(added["digest"])):
            dims = [int(dim) for dim in added["dims"].split("x") if dim]
            return np.frombuffer(data, numpy_dtype(added["dtype"])).reshape(dims)
        return self.source.load(key) if self.source else None
