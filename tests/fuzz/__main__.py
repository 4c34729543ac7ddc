"""Fuzzes one parser with atheris. Not part of CI.

    pip install atheris
    python -m tests.fuzz ge-proto --seconds 300 --folder /tmp/fuzz

`parsers.py` has the names. The folder keeps the corpus, so a later run goes on from it. Any error
but `ReadError` is a finding: its first input is saved in `FOLDER/findings` with its traceback, and
the run goes on. A hang or 2 GB of memory ends the run and is saved there too. The last lines give
the number of executions. Turn each finding into a small test beside that reader's others.
"""

import argparse
import random
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

# Instrumenting these would only slow the start.
_NOT_PARSERS = ["passlens.transforms", "passlens.ops", "passlens.timeline"]


def main():
    with atheris.instrument_imports(include=["passlens"], exclude=_NOT_PARSERS):
        from passlens.errors import ReadError
        from tests.fuzz.parsers import PARSERS, mutated

    options = argparse.ArgumentParser(prog="python -m tests.fuzz")
    options.add_argument("parser", choices=PARSERS)
    options.add_argument("--seconds", type=int, default=300)
    options.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "fuzz"))
    args = options.parse_args()
    parser, corpus, findings = (
        PARSERS[args.parser],
        args.folder / args.parser,
        args.folder / "findings",
    )
    for folder in (corpus, findings):
        folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(parser.files()):
        (corpus / f"seed{number}").write_bytes(seed)

    def execute(data):
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, "file")).write_bytes(data)
            try:
                parser.parse(path)
            except ReadError:
                pass
            except Exception as error:
                _save(findings / f"{args.parser}-{_signature(error)}", data)

    def mutate(data, max_size, seed):
        rng = random.Random(seed)
        return atheris.Mutate(data, max_size) if seed % 3 == 0 else mutated(data, rng)[:max_size]

    flags = [f"-max_total_time={args.seconds}", f"-artifact_prefix={findings}/{args.parser}-"]
    flags += ["-timeout=60", "-max_len=16384", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], execute, custom_mutator=mutate)
    atheris.Fuzz()


def _signature(error):
    frames = traceback.extract_tb(error.__traceback__)
    frame = [each for each in frames if "passlens" in each.filename or each is frames[0]][-1]
    return f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"


def _save(path, data):
    if not path.exists():
        path.write_bytes(data)
        path.with_suffix(".txt").write_text(traceback.format_exc())


if __name__ == "__main__":
    main()
