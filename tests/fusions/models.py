"""Building small ONNX models, and checking a rewritten graph against onnxruntime."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import passlens
from passlens.ir.order import execution_order
from passlens.transforms.pipelines import pipeline_named

_GE = pipeline_named("ge").passes
BEFORE_JUDGE = _GE[: _GE.index("select-kernels{rules=ge}")]


class Model:
    """`model.Add(a, b)` adds a node and returns its output. Numbers and arrays become weights."""

    def __init__(self, opset=13, dtype="float32"):
        self.opset, self.dtype = opset, dtype
        self.nodes, self.weights, self.feeds = [], [], {}
        self._random = np.random.default_rng(0)

    def random(self, *shape, low=-1.0):
        return self._random.uniform(low, 1, shape).astype(self.dtype)

    def input(self, *shape):
        self.feeds[name := f"x{len(self.feeds)}"] = self.random(*shape)
        return name

    def __getattr__(self, op):
        def add(*inputs, **attrs):
            name = f"{op}{sum(node.op_type == op for node in self.nodes)}"
            tensors = [self._tensor(each) for each in inputs]
            self.nodes.append(helper.make_node(op, tensors, [f"{name}_out"], name, **attrs))
            return f"{name}_out"

        return add

    def mean(self, x, axes, **attrs):
        if self.opset >= 18:
            return self.ReduceMean(x, np.array(axes), **attrs)
        return self.ReduceMean(x, axes=axes, **attrs)

    def _tensor(self, value):
        if isinstance(value, str):
            return value
        array = value if isinstance(value, np.ndarray | np.generic) else np.array(value, self.dtype)
        self.weights.append(numpy_helper.from_array(np.asarray(array), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def proto(self, nodes, weights, outputs):
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.feeds.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(nodes, "model", inputs, results, weights)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def save(self, folder, *outputs):
        onnx.save(self.proto(self.nodes, self.weights, outputs), path := folder / "model.onnx")
        return path

    def fused(self, folder, *outputs, tolerance=2e-5, **options):
        """Run the passes before the judge. The numeric check and onnxruntime must both agree."""
        path = self.save(folder, *outputs)
        options = {"check_numerics": True, "verify_each": True, **options}
        run = passlens.run(path, passes=BEFORE_JUDGE, **options)
        trace = run.finish()
        assert trace.summary.error is None
        assert "unchecked" not in [warning.code for warning in trace.summary.warnings]
        assert run.graph["NetOutput"].attrs["names"] == outputs
        pairs = zip(
            self._outputs(onnx.load(path)), self._outputs(passlens.to_onnx(run.graph)), strict=True
        )
        for want, got in pairs:
            assert (got.shape, got.dtype) == (want.shape, want.dtype)
            np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * np.abs(want).max())
        return run

    def _outputs(self, proto):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(proto.SerializeToString(), options).run(
            None, self.feeds
        )


def ops(run):
    graph = run.graph
    return [node.op for node in graph.current(execution_order(graph)) if not node.synthetic]


def declines(run, pass_name):
    return [each.reason.text for each in run.trace.declines if each.pass_name == pass_name]
