"""Finding the nodes that must stay in fp32, and the `--keep_dtype` file that keeps them there."""

from passlens.fp32.samples import Sample, SampleFile, read_samples
from passlens.fp32.search import Fp32Search, check_bound, find_fp32_nodes
from passlens.fp32.summary import summary_lines

__all__ = [
    "Fp32Search",
    "Sample",
    "SampleFile",
    "check_bound",
    "find_fp32_nodes",
    "read_samples",
    "summary_lines",
]
