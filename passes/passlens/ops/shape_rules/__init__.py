"""Shape rules for GE's and MindSpore's operators. Importing this package attaches them.

An ONNX operator goes through `onnx_rule` instead, which leaves the work to the onnx package.
"""

from passlens.ops.shape_rules import (  # noqa: F401
    convolution,
    creation,
    elementwise,
    indexing,
    matrix,
    normalization,
    plumbing,
    reshaping,
)
