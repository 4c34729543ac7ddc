"""The options that all benchmarks take, and the real files that some of them need."""

import argparse
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[2] / "shared/samples"
WHERE_PUBLISHED = "docs/accuracy.md#real-compiler-files says where they are published"
COMPILED_MODELS = {
    "hpa": "ge/hpa/ge_proto_00037_Build.txt",
    "a3c": "om/a3c.om",
    "autoencoder": "om/autoencoder.om",
    "resnet50": "om/resnet50.json",
    "tdnn": "om/tdnn.json",
}


def option_parser(description: str | None) -> argparse.ArgumentParser:
    """Make a parser with the common options, so that `make bench ARGS=...` suits every script."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--nodes",
        type=int,
        default=50_000,
        help="the size of the largest generated model; the others keep their ratio to it",
    )
    parser.add_argument(
        "--samples", type=Path, default=SAMPLES, help="the folder of real compiler files"
    )
    return parser


def real_files(samples: Path, pattern: str) -> list[Path]:
    """Find the samples that match `pattern`. If there are none, print that this part is skipped."""
    paths = sorted(samples.glob(pattern))
    if not paths:
        print(f"Skipped: needs the real files {samples / pattern}; {WHERE_PUBLISHED}.")
    return paths


def compiled_models(samples: Path) -> dict[str, Path]:
    """Find those of the real compiler's models that are present."""
    return {
        name: path for name, file in COMPILED_MODELS.items() for path in real_files(samples, file)
    }
