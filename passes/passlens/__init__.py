"""PassLens: run graph passes one step at a time, and see why each conversion is there.

The names in `__all__` are the public API. Every module below this one is private.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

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
from passlens.io import load
from passlens.ir import Constant, Graph, Input, Node, Port, Ref
from passlens.ops.custom import register_op
from passlens.ops.signature import Parameter
from passlens.plugins import load_plugins, register_pipeline, register_target

if TYPE_CHECKING:
    from passlens.analysis.debugger import Debugger
    from passlens.analysis.history import history
    from passlens.explaining import explain
    from passlens.fixing.fixer import fix
    from passlens.io.export.networkx_graph import to_networkx
    from passlens.io.native.text_reader import from_text
    from passlens.io.native.text_writer import to_text
    from passlens.io.onnx.writer import to_onnx
    from passlens.io.traces.trace_file import load_trace, save_trace
    from passlens.io.writing import save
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

# What a plain run does not need is imported on first use.
_LATER = {
    "Debugger": "analysis.debugger",
    "history": "analysis.history",
    "explain": "explaining",
    "fix": "fixing.fixer",
    "to_networkx": "io.export.networkx_graph",
    "from_text": "io.native.text_reader",
    "to_text": "io.native.text_writer",
    "to_onnx": "io.onnx.writer",
    "load_trace": "io.traces.trace_file",
    "save_trace": "io.traces.trace_file",
    "save": "io.writing",
    "assert_rewrites": "testing",
    "verify": "verifying",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module 'passlens' has no attribute '{name}'")
        value = globals()[name] = getattr(import_module(f"passlens.{_LATER[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


if "IPython" in sys.modules:
    from passlens.notebook import display_in_ipython

    display_in_ipython()
