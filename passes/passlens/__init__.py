"""PassLens: run graph passes one step at a time, and see why each conversion is there.

The names in `__all__` are the public API. Every module below this one is private.
"""

from passlens.analysis.debugger import Debugger
from passlens.analysis.history import history
from passlens.api import run
from passlens.conversions.strategy import Strategy
from passlens.engine import (
    Fix,
    Fusion,
    Match,
    Pass,
    PassError,
    Pattern,
    Rewriter,
    Role,
    Step,
    option,
    register,
)
from passlens.engine.run import Run
from passlens.engine.trace import Trace
from passlens.errors import PassLensError
from passlens.explaining import explain
from passlens.fixing.fixer import fix
from passlens.io import load, save
from passlens.io.export.networkx_graph import to_networkx
from passlens.io.native.text_reader import from_text
from passlens.io.native.text_writer import to_text
from passlens.io.onnx.writer import to_onnx
from passlens.io.traces.trace_file import load_trace, save_trace
from passlens.ir import Constant, Graph, Input, Node, Port, Ref
from passlens.notebook import display_in_ipython
from passlens.ops.custom import register_op
from passlens.ops.signature import Parameter
from passlens.plugins import load_plugins, register_pipeline, register_target
from passlens.testing import assert_rewrites
from passlens.verifying import verify

__all__ = [
    "Constant",
    "Debugger",
    "Fix",
    "Fusion",
    "Graph",
    "Input",
    "Match",
    "Node",
    "Parameter",
    "Pass",
    "PassError",
    "PassLensError",
    "Pattern",
    "Port",
    "Ref",
    "Rewriter",
    "Role",
    "Run",
    "Step",
    "Strategy",
    "Trace",
    "assert_rewrites",
    "explain",
    "fix",
    "from_text",
    "history",
    "load",
    "load_plugins",
    "load_trace",
    "option",
    "register",
    "register_op",
    "register_pipeline",
    "register_target",
    "run",
    "save",
    "save_trace",
    "to_networkx",
    "to_onnx",
    "to_text",
    "verify",
]

display_in_ipython()
