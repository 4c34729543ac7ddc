"""A short, seeded stand-in for fuzzing: a damaged file is read or refused, and nothing else."""

import random

import pytest

from passlens.errors import ReadError
from tests.fuzz.parsers import PARSERS, mutated

ROUNDS = 200


@pytest.mark.parametrize("name", PARSERS)
@pytest.mark.slow
def test_damage_is_read_or_refused(name, tmp_path):
    parser, rng, path, refused = PARSERS[name], random.Random(name), tmp_path / "file", 0
    seeds = parser.files()
    for seed in seeds:
        path.write_bytes(seed)
        parser.parse(path)
    for _ in range(ROUNDS):
        path.write_bytes(mutated(rng.choice(seeds), rng))
        try:
            parser.parse(path)
        except ReadError:
            refused += 1
    assert 0 < refused < ROUNDS
