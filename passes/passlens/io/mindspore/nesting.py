"""Where each function goes. MindSpore's call each other freely; our subgraphs form a tree.

A function goes inside the first node that mentions it, breadth first. Every path to a closure
leads through the function whose variables it captures, so those stay visible. Other mentions,
recursion among them, keep only the function's name.
"""

from collections import deque

from passlens import limits
from passlens.io.mindspore.program import FUNCTION, Function, Value

_DEEPEST_CALL = 8
"""Below this depth a function moves out as far as its captured variables let it."""


def nest(root: Function, functions: list[Function]) -> dict[Function, Value]:
    """The node that holds each function, outer functions first."""
    holders = _first_mentions(root, functions)
    anchors = _anchors(root, holders)
    depths = {root: 0}
    for function, holder in holders.items():
        if depths[holder.function] >= _DEEPEST_CALL:
            anchor = anchors.get(function, root)
            if anchor is not holder.function:
                holders[function] = _definition(function, anchor)
        depths[function] = depths[holders[function].function] + 1
        limits.SUBGRAPH_DEPTH.check(depths[function], node=holder.name)
    return holders


def _first_mentions(root: Function, functions: list[Function]) -> dict[Function, Value]:
    holders: dict[Function, Value] = {}
    for start in (root, *functions):
        if start in holders:
            continue
        if start is not root:
            outer = start.parent if start.parent and start.parent in holders else root
            holders[start] = _definition(start, outer)
        pending = deque([start])
        while pending:
            for value in pending.popleft().values:
                for function in value.mentions:
                    if function is not root and function not in holders:
                        holders[function] = value
                        pending.append(function)
    return holders


def _anchors(root: Function, holders: dict[Function, Value]) -> dict[Function, Function]:
    """Map each function to the innermost outer one whose variables it or its inner ones read."""
    order = {function: position for position, function in enumerate((root, *holders))}
    needs = {
        function: {arg.function for value in function.values for arg in value.args if arg}
        for function in order
    }
    anchors = {}
    for function, holder in reversed(holders.items()):
        outer = {each for each in needs[function] if order[each] < order[function]}
        needs[holder.function] |= outer
        anchors[function] = max(outer, key=order.__getitem__, default=root)
    return anchors


def _definition(function: Function, outer: Function) -> Value:
    """A node of our own, for a function that no node in reach mentions."""
    holder = Value(function.name, "Function", outer, FUNCTION, synthetic=True)
    outer.values.append(holder)
    return holder
