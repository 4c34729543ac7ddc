"""Shapes that break other viewers, as graph JSON."""

import json
import random

import passlens

TENSOR = {"dtype": "float32", "shape": [1, 16, 4, 4], "format": "NCHW"}
LONG_NAME = "/".join(f"block_{index}" for index in range(600))
CHINESE_NAME = "骨干网络/第一层/卷积之后的激活函数"


def node(name, op, *inputs, **more):
    return {"name": name, "op": op, "inputs": list(inputs), "outputs": [TENSOR], **more}


def graph(name, nodes, *results):
    output = {"name": "out", "op": "NetOutput", "inputs": list(results)}
    return {"passlens": 1, "name": name, "nodes": [node("x", "Data"), *nodes, output]}


def chain(op, length, inputs=1):
    names = ["x", *(f"n{index}" for index in range(length))]
    return [node(names[at + 1], op, *[names[at]] * inputs) for at in range(length)]


def deep_chain():
    return graph("deep_chain", chain("Relu", 20_000), "n19999")


def added_to_itself():
    return graph("added_to_itself", chain("Add", 100, inputs=2), "n99")


def popular_constant():
    nodes = chain("Add", 2000)
    for each in nodes:
        each["inputs"].append("c")
    return graph("popular_constant", [node("c", "Const"), *nodes], "n1999")


def many_inputs():
    inputs = [node(f"n{index}", "Data") for index in range(1999)]
    total = node("total", "AddN", "x", *(each["name"] for each in inputs))
    return graph("many_inputs", [*inputs, total], "total")


def parallel_branches():
    nodes = []
    for index in range(2000):
        nodes += [node(f"a{index}", "Relu", "x"), node(f"b{index}", "Sigmoid", f"a{index}")]
    return graph("parallel_branches", nodes, *(f"b{index}" for index in range(2000)))


def shuffled():
    made = graph("shuffled", chain("Relu", 300), "n299")
    random.Random(0).shuffle(made["nodes"])
    return made


def self_loop():
    return graph("self_loop", [node("loop", "Add", "x", "loop")], "loop")


def cycle():
    nodes = [node("a", "Add", "x", "c"), node("b", "Relu", "a"), node("c", "Sigmoid", "b")]
    return graph("cycle", nodes, "c")


def empty():
    return {"passlens": 1, "name": "empty", "nodes": []}


def odd_names():
    nodes = [node(LONG_NAME, "Relu", "x"), node(CHINESE_NAME, "Sigmoid", LONG_NAME)]
    return graph("名字", nodes, CHINESE_NAME)


def loaded(document, folder):
    (folder / "in.json").write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
    return passlens.load(folder / "in.json")


SHAPES = [
    deep_chain,
    added_to_itself,
    popular_constant,
    many_inputs,
    parallel_branches,
    shuffled,
    self_loop,
    cycle,
    empty,
    odd_names,
]
