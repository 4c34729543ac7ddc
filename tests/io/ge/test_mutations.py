"""A damaged file gives a graph that can be exported, or a `ReadError`, and nothing else."""

import os
import random
import re

import pytest

from passlens.errors import ReadError
from passlens.io.graph_json import to_json
from tests.io.ge import dumps

ROUNDS = int(os.environ.get("PASSLENS_TEST_MUTATIONS", 250))
FILES = {name: encode(dumps.SMALL_MODEL) for name, encode in dumps.ENCODINGS.items()}
FILES |= {"ge_onnx": dumps.SMALL_ONNX, "torchair": dumps.SMALL_TORCHAIR}
ODD_WORDS = [b"-7", b"9" * 30, b"nan", b"null", b'""', b"{", b"}", b"{}", b"[1]", b"\xff", b"0"]


def mutated(data, rng):
    words = list(re.finditer(rb'"[^"\n]*"|[\w-]+', data))
    word, other = rng.choice(words), rng.choice(words)
    position = rng.randrange(len(data))
    return rng.choice(
        [
            data[: word.start()] + other[0] + data[word.end() :],
            data[: word.start()] + rng.choice(ODD_WORDS) + data[word.end() :],
            data[:position] + bytes([rng.randrange(256)]) + data[position + 1 :],
            data[: word.start()] + data[other.start() :],
        ]
    )


@pytest.mark.parametrize("kind", FILES)
def test_mutations(tmp_path, kind):
    file, rng, opened = FILES[kind], random.Random(kind), 0
    for _ in range(ROUNDS):
        try:
            damaged = mutated(file.encode() if isinstance(file, str) else file, rng)
            to_json(dumps.read(tmp_path, damaged))
            opened += 1
        except ReadError as error:
            assert error.file == "dump"
    assert 0 < opened < ROUNDS
