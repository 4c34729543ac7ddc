"""Blocks, from scopes and from structure."""

import random
from collections import Counter
from pathlib import Path

import onnx

import passlens
from passlens.ir import Graph, Input, Node, Port, Ref
from passlens.ir.blocks import find_blocks, with_structural_scopes
from tests.shared_files import shared

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"


def network(layers, scopes=None):
    """Residual layers, each a list of ops. Every Add also reads one mask."""
    nodes = []

    def add(op, *sources, scope=""):
        inputs = tuple(Input(Ref(source), Port()) for source in sources)
        nodes.append(Node(len(nodes), f"n{len(nodes)}", op, {}, inputs, (Port(),), scope=scope))
        return len(nodes) - 1

    x = add("Data")
    mask = add("Cast", add("Data"))
    for index, ops in enumerate(layers):
        y, scope = x, scopes[index] if scopes else ""
        for op in ops:
            y = add(op, y, scope=scope)
        x = add("Add", x, y, mask, scope=scope)
    add("NetOutput", x)
    return Graph(nodes)


def test_each_layer_of_a_nameless_model_is_a_block():
    rng = random.Random(1)
    for _ in range(20):
        ops, count = rng.choices(["Conv", "Relu", "Mul"], k=rng.randint(3, 9)), rng.randint(12, 30)
        blocks = find_blocks(network([["Pad", "Resize"], *[ops] * count, ["Softmax"]]))
        sizes = Counter(blocks.of_node.values())
        repeats = [block for block in sizes if blocks.patterns[block] == "blockB.*"]
        assert [sizes[block] for block in repeats] == [len(ops) + 1] * count


def test_a_deep_model_needs_no_recursion():
    blocks = find_blocks(network([["Conv", "Relu", "Conv"]] * 3000))
    assert max(Counter(blocks.patterns.values()).values()) >= 2999


def test_a_model_without_repeats_gets_no_scopes():
    graph = network([["Conv"] * length for length in range(1, 12)])
    assert with_structural_scopes(graph) is graph


def test_numbered_layers_are_repeats_and_the_parts_of_one_are_not():
    scopes = ["net/layer1/fc1", "net/layer1/fc2", "net/layer2/fc1", "net/layer2/fc2", "net/head"]
    graph = network([["MatMul", "Relu", "Mul"]] * 5, scopes)
    patterns = find_blocks(graph).patterns
    assert [patterns[scope] for scope in scopes] == [
        *["net/layer*/fc1", "net/layer*/fc2"] * 2,
        "net/head",
    ]


def test_resnet_50_is_read_with_its_twelve_identity_blocks():
    graph = passlens.load(LIGHT / "light_resnet50.onnx")
    convs = Counter(node.scope for node in graph if node.op == "Conv")
    patterns = find_blocks(graph).patterns
    assert Counter(patterns[scope] for scope in convs if convs[scope] == 3) == {"blockB.*": 12}


def test_both_exporters_give_a_vit_the_same_blocks():
    found = []
    for name in ("vit_ts", "vit_dy"):
        graph = passlens.load(shared(f"samples/onnx/{name}.onnx"))
        blocks = find_blocks(graph)
        softmaxes = [node for node in graph if node.op == "Softmax"]
        assert {blocks.pattern_of(node.id) for node in softmaxes} == {"m/vit/layers.*/attention"}
        found.append([node.scope for node in softmaxes])
    assert found[0] == found[1] == [f"m/vit/layers.{n}/attention" for n in range(12)]
