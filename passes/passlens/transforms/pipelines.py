"""The named pipelines."""

from msgspec import Struct

from passlens.engine.settings import Precision
from passlens.errors import UsageError, unknown_name
from passlens.ir import Dialect


class Pipeline(Struct, frozen=True):
    name: str
    description: str
    precision: Precision
    passes: tuple[str, ...]


_PIPELINES: dict[str, Pipeline] = {}


def register_pipeline(pipeline: Pipeline) -> Pipeline:
    _PIPELINES[pipeline.name] = pipeline
    return pipeline


def pipelines() -> list[Pipeline]:
    return list(_PIPELINES.values())


def pipeline_named(name: str) -> Pipeline:
    if name not in _PIPELINES:
        raise UsageError(unknown_name("pipeline", name, _PIPELINES), field="pipeline")
    return _PIPELINES[name]


def default_pipeline(dialect: Dialect) -> Pipeline:
    return _PIPELINES["mindspore" if dialect == "mindspore" else "ge"]


register_pipeline(
    Pipeline(
        "mindspore",
        "Wrap every kernel in conversions, then cancel the pairs, as MindSpore 1.5 does.",
        "allow-fp16",
        (
            "resolve-signatures",
            "infer-shapes",
            "fold-constants",
            "insert-tensor-move",
            "select-kernels",
            "merge-cast",
            "insert-transdata",
            "simplify-tuples",
            "cse",
            "remove-reshape-pairs",
            "eliminate-redundant",
            "split-transdata",
            "insert-cast",
            "cse",
            "eliminate-redundant",
            "write-back-refs",
            "merge-cast",
            "remove-internal-output-conversions",
            "check-consistency",
            "bind-tensors",
        ),
    )
)
register_pipeline(
    Pipeline(
        "ge",
        "Spread each heavy op's format, then convert only where an edge's ends disagree.",
        "force-fp16",
        (
            "select-outputs",
            "infer-shapes+fold-constants+infer-value-ranges",
            "remove-no-ops",
            "plan-int8",
            "parse-onnx",
            "infer-origin-formats",
            "fuse-pad-conv",
            "fuse-conv-bias",
            "fold-batchnorm",
            "fuse-conv-scale",
            "fuse-conv-bias",
            "fuse-batchnorm-inference",
            "fuse-layer-norm",
            "fuse-rms-norm",
            "fuse-gelu",
            "fuse-matmul-transpose",
            "fuse-matmul-bias",
            "fuse-scalar-div",
            "fuse-scalar-mul",
            "fuse-scalar-add",
            "insert-aipp",
            "set-io-types",
            "select-kernels{rules=ge}",
            "spread-formats",
            "refresh-cube-c0",
            "insert-conversions",
            "swap-cast-transdata",
            "sink-cube-transdata",
            "rebuild-chains",
            "remove-casts",
            "merge-transposes",
            "remove-reshapes",
            "cse{rules=ge}",
            "eliminate-redundant{rules=ge}",
            "fold-weight-conversions",
            "absorb-matmul-cast",
            "absorb-conv-cast",
            "absorb-fixpipe",
            "absorb-matmul-transdata",
            "check-consistency",
            "bind-tensors",
        ),
    )
)
