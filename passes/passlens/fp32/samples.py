"""Reading the inputs on which the error is measured, from `.npy` and `.npz` files."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from passlens.analysis.numerics import Baseline
from passlens.analysis.numerics.evaluator import StreamingEvaluator
from passlens.analysis.numerics.sources import misfit
from passlens.engine.numeric_options import NumericOptions, numeric_options, read_npy
from passlens.engine.pass_roles import has_role
from passlens.engine.roles import Role
from passlens.engine.settings import Settings
from passlens.errors import UsageError, reading_file, unknown_name
from passlens.ir import Graph, Port
from passlens.ir.constant import Array
from passlens.ir.shapes import has_rank
from passlens.ops.boundary import graph_inputs

Sample = Mapping[str, Array]
"""Values for graph inputs, by name. An input that it leaves out is as in the numeric check."""
SampleFile = tuple[str, Path]
"""A file's name for the user, and where it is."""

FIELD = "samples"
MAX_SAMPLES = 256
MAX_UNPACKED_BYTES = 1 << 30


def read_samples(graph: Graph, settings: Settings, files: Iterable[SampleFile]) -> list[Sample]:
    """Read sample files. Arrays with one more axis than their input hold several samples.

    A `.npz` file names an input for each array. A `.npy` file is for a model with one input.
    """
    ports = {node.name: node.outputs[0] for node in graph_inputs(graph)}
    ports |= {name: ports[name].replace(shape=shape) for name, shape in settings.shapes.items()}
    samples: list[Sample] = []
    for file, path in files:
        with reading_file(file):
            data = path.read_bytes()
        try:
            for sample in _unstacked(_arrays(data, ports), ports):
                samples.append(sample)
                if len(samples) > MAX_SAMPLES:
                    raise UsageError(f"there may be at most {MAX_SAMPLES} samples in all")
        except UsageError as error:
            raise UsageError(f"{file}: {error}", field=FIELD) from None
    return samples


def baselines_of(model: Graph, settings: Settings, samples: Sequence[Sample]) -> list[Baseline]:
    """Compute what the compiled model should return: for each sample, or else once."""
    options, baselines = settings.numerics or NumericOptions(), []
    named = settings.atc.out_nodes if has_role(settings.passes, Role.SETS_BOUNDARY) else ()
    for sample in samples or [{}]:
        given = numeric_options({"inputs": {**options.inputs, **sample}, "seed": options.seed})
        baselines.append(baseline := Baseline(model, replace(settings, numerics=given)))
        if chosen := [model[each.name].out(each.index) for each in named]:
            baseline.outputs = StreamingEvaluator(model, baseline.sources).returned(chosen)
    return baselines


def _arrays(data: bytes, ports: Mapping[str, Port]) -> dict[str, Array]:
    arrays = dict(_members(data)) if data.startswith(b"PK") else {"arr_0": read_npy(data, "it")}
    if not arrays:
        raise UsageError("it holds no array")
    if list(arrays) == ["arr_0"] and "arr_0" not in ports:
        if len(ports) != 1:
            example = ", ".join(f"{name}=..." for name in ports)
            raise UsageError(f"it must say which input it is: use numpy.savez(file, {example})")
        return dict.fromkeys(ports, arrays["arr_0"])
    for name in sorted(arrays.keys() - ports.keys()):
        raise UsageError(unknown_name("input", name, ports))
    return arrays


def _members(data: bytes) -> Iterator[tuple[str, Array]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UsageError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 20:,} MB")
            for member in archive.namelist():
                name = member.removesuffix(".npy")
                yield name, read_npy(archive.read(member), f"'{name}'")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise UsageError("it is a damaged .npz file") from None


def _unstacked(arrays: Sample, ports: Mapping[str, Port]) -> Iterator[Sample]:
    stacks = {
        name: array
        for name, array in arrays.items()
        if has_rank(shape := ports[name].shape) and array.ndim == len(shape) + 1
    }
    counts = {len(array) for array in stacks.values()} or {1}
    if len(counts) > 1 or 0 in counts:
        listed = ", ".join(f"{len(array)} for '{name}'" for name, array in stacks.items())
        raise UsageError(f"it must hold as many samples for each input, and has {listed}")
    for index in range(counts.pop()):
        sample = {**arrays, **{name: array[index, ...] for name, array in stacks.items()}}
        for name, array in sample.items():
            if trouble := misfit(array, ports[name]):
                raise UsageError(f"input '{name}' {trouble}")
        yield sample
