"""Running fixes on small ONNX models, and holding the written file against onnxruntime."""

from typing import NamedTuple

import numpy as np
import onnx

import passlens
from passlens.engine import Role
from passlens.engine.passes import declared_roles, registered_passes
from tests.fusions import models

OPSETS = [9, 11, 13, 18, 22]
FIXES = [
    name
    for name, kind in registered_passes().items()
    if {Role.SAVES_CONVERSIONS, Role.PROTECTS_ACCURACY} & set(declared_roles(kind))
    and kind.__module__.startswith("passlens.")
]


class Fixed(NamedTuple):
    before: object
    after: object
    model: onnx.ModelProto
    steps: list
    declines: list

    @property
    def ops(self):
        return [node.op_type for node in self.model.graph.node if node.op_type != "Constant"]

    def saving(self, target="ascend310p"):
        """The run-time bytes that a replan of the written model no longer converts."""
        runs = [passlens.run(path, target=target) for path in (self.before, self.after)]
        assert [run.finish().summary.error for run in runs] == [None, None]
        before, after = (passlens.explain(run).runtime_bytes for run in runs)
        return before - after


class Model(models.Model):
    """With `batch`, the first dim of each input is symbolic."""

    def __init__(self, opset=13, dtype="float32", batch=False):
        super().__init__(opset, dtype)
        self.batch = batch

    def weight(self, *shape, low=-1.0):
        return self._tensor(self.random(*shape, low=low))

    def conv(self, x, inputs, outputs, kernel=(3, 3), op="Conv", **attrs):
        groups, attrs = attrs.get("group", 1), {"pads": [size // 2 for size in kernel] * 2, **attrs}
        first, second = (outputs, inputs) if op == "Conv" else (inputs, outputs)
        filters = self.random(first, second // groups, *kernel) / np.prod(kernel).item()
        return getattr(self, op)(x, filters, self.random(outputs), **attrs)

    def listed(self, op, x, since, **lists):
        """Add an op whose lists are attributes before the opset `since`, and then inputs."""
        if self.opset < since:
            return getattr(self, op)(x, **lists)
        return getattr(self, op)(x, *map(np.array, lists.values()))

    def reshape(self, x, *shape):
        return self.Reshape(x, np.array(shape))

    def split(self, x, *sizes, axis=1):
        first = self.listed("Split", x, 13, split=sizes)
        self.nodes[-1].attribute.append(onnx.helper.make_attribute("axis", axis))
        self.nodes[-1].output.extend(f"{first}{index}" for index in range(1, len(sizes)))
        return list(self.nodes[-1].output)

    def fixed(self, folder, fixes, *outputs, tolerance=1e-4):
        """Run fixes and write the model, which must be valid and compute what it did."""
        proto = self.proto(self.nodes, self.weights, outputs)
        for info in proto.graph.input if self.batch else ():
            info.type.tensor_type.shape.dim[0].dim_param = "batch"
        proto = onnx.shape_inference.infer_shapes(proto, strict_mode=True)
        del proto.graph.value_info[:]
        onnx.save(proto, before := folder / "before.onnx")
        run = passlens.run(before, passes=["infer-shapes", *fixes.split()], verify_each=True)
        trace = run.finish()
        assert trace.summary.error is None
        passlens.save(run.graph, after := folder / "after.onnx")
        onnx.checker.check_model(model := onnx.load(after), full_check=True)
        assert model.opset_import == proto.opset_import
        assert model.graph.input == proto.graph.input
        assert model.graph.output == proto.graph.output
        for want, got in zip(self._outputs(proto), self._outputs(model), strict=True):
            assert (got.shape, got.dtype) == (want.shape, want.dtype)
            assert np.isfinite(want).all()
            largest = max(float(np.abs(want).max()), 1e-3)
            np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * largest)
        steps = [step for step in trace.steps if step.pass_name != "infer-shapes"]
        declines = [each.reason.text for each in trace.declines if each.pass_name != "infer-shapes"]
        return Fixed(before, after, model, steps, declines)

    def declined(self, folder, fix, *outputs):
        """Run a fix that must change nothing, and return the text of its declines."""
        fixed = self.fixed(folder, fix, *outputs)
        assert fixed.steps == []
        return " ".join(fixed.declines)
