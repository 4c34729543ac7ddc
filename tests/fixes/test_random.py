"""Seeded random graphs, made of the structures that the fixes look for, keep their results."""

import random
from collections import Counter

import numpy as np
import pytest
from onnx import TensorProto

from tests.fixes.models import FIXES, OPSETS, Model

SIDE = 4


class RandomModel:
    """Each tensor is [batch, channels, SIDE, ...]. Equal sides let a wrong axis go unnoticed by
    the shape check, so that only the values show it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.model = Model(self.random.choice(OPSETS), batch=seed % 2 == 0)
        self.spatial = self.random.choice([1, 2, 2])
        self.tensors = [(self.model.input(2, 4, *[SIDE] * self.spatial), 4)]
        makers = [getattr(self, name) for name in dir(self) if name.startswith("add_")]
        self.tensors.append(self.add_conv(*self.tensors[0]))
        for maker in self.random.choices([*makers, self.add_conv, self.add_conv], k=12):
            self.tensors.append(maker(*self.random.choice(self.tensors[-2:])))
        self.tensors.append(self.add_conv(*self.tensors[-1]))
        chosen = [self.tensors[-1], *self.random.sample(self.tensors[1:], seed % 3)]
        self.outputs = list(dict.fromkeys(name for name, _ in chosen))

    def operand(self, dims):
        shape = [self.random.choice([1, size]) for size in dims]
        return self.model.random(*shape[self.random.randrange(len(shape) + 1) :], low=0.5)

    def arithmetic(self, x, dims):
        op = self.random.choice(["Add", "Sub", "Mul", "Div", "Max", "Sigmoid", "Tanh"])
        operands = [x] if op in ("Sigmoid", "Tanh") else [x, self.operand(dims)]
        return getattr(self.model, op)(
            *operands[:: 1 if op == "Div" else self.random.choice([1, -1])]
        )

    def add_conv(self, x, count):
        group = self.random.choice([1, 1, 1, count])
        outputs = count if group > 1 else self.random.choice([1, 4, 6, 16])
        kernel = (self.random.choice([1, 3]),) * self.spatial
        op = self.random.choice(["Conv", "Conv", "ConvTranspose"])
        return self.model.conv(x, count, outputs, kernel, op, group=group), outputs

    def add_arithmetic(self, x, count):
        return self.arithmetic(
            x, [1, count, *[self.random.choice([1, 1, SIDE])] * self.spatial]
        ), count

    def add_residual(self, x, count):
        other, _ = self.random.choice([each for each in self.tensors if each[1] in (1, count)])
        return self.model.Add(other, x), count

    def add_concat(self, x, count):
        other, more = self.random.choice(self.tensors[1:])
        return self.model.Concat(x, other, axis=1), count + more

    def add_split(self, x, count):
        if count < 2:
            return self.model.Relu(x), count
        sizes = (cut := self.random.randrange(1, count)), count - cut
        first, second = zip(self.model.split(x, *sizes), sizes, strict=True)
        self.tensors.append(first)
        return second

    def add_transposed(self, x, count):
        axes = range(1, self.spatial + 2)
        perm = [0, *self.random.sample(axes, len(axes))]
        dims = [[1, count, SIDE, SIDE][axis] for axis in perm]
        y = inner = self.model.Transpose(x, perm=perm)
        for _ in range(self.random.randrange(3)):
            y = self.arithmetic(y, dims)
            if self.random.random() < 0.4:
                y = self.model.MatMul(y, self.model.random(dims[-1], dims[-1]) / dims[-1])
        back = np.argsort(perm).tolist()
        if self.random.random() < 0.3:
            y = self.model.Transpose(self.model.Transpose(y, perm=back), perm=perm)
            y = self.model.Add(y, inner)
        return self.model.Transpose(y, perm=back), count

    def add_excitation(self, x, count):
        model = self.model
        y = model.Gemm(
            model.Flatten(model.GlobalAveragePool(x)),
            model.random(count, count),
            model.random(count),
        )
        y = model.reshape(
            model.Sigmoid(self.arithmetic(y, [1, count])), -1, count, *[1] * self.spatial
        )
        return model.Mul(x, y), count

    def add_casts(self, x, count):
        wide = self.model.Identity(self.model.Cast(x, to=TensorProto.DOUBLE))
        return self.model.Cast(wide, to=TensorProto.FLOAT), count

    def add_decoder(self, x, count):
        model, last = self.model, self.spatial + 1
        y = model.Transpose(x, perm=[0, *range(2, last + 1), 1])
        if self.random.random() < 0.5:
            y = model.Add(y, np.array([0, -1e9] * count, "float32")[:count])
        y = model.Transpose(model.Softmax(y, axis=last), perm=[0, last, *range(1, last)])
        return model.conv(y, count, 1, (1,) * self.spatial), 1


def check(folder, seed):
    made = RandomModel(seed)
    fixes = " ".join(made.random.sample(FIXES, len(FIXES)))
    return made.model.fixed(folder, fixes, *made.outputs)


@pytest.mark.slow
def test_all_fixes_in_any_order_keep_the_results(tmp_path):
    fired = Counter(step.pass_name for seed in range(30) for step in check(tmp_path, seed).steps)
    assert set(fired) == set(FIXES)
