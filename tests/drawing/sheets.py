"""Reading an exported SVG back as boxes, labels and lines, with none of the code that drew it."""

import re
import struct
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

SVG = "{http://www.w3.org/2000/svg}"
# The advance of DejaVu Sans Mono and of Menlo, the widest of the labels' faces.
MONO_EM = 0.602
ARROW = 5


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Pane:
    """One graph of a picture. `boxes` and `words` are keyed by node name."""

    def __init__(self, element, sizes):
        x, y, width, height = map(float, element.get("viewBox").split())
        self.view = Rect(x, y, x + width, y + height)
        self.boxes, self.words = {}, {}
        for group in element.findall(f"{SVG}g"):
            name = group.find(f"{SVG}title").text
            self.boxes[name] = _rect(group.find(f"{SVG}rect"))
            self.words[name] = [text.text for text in group.findall(f"{SVG}text")]
        self.labels = [(text.text, _extent(text, sizes)) for text in element.findall(f"{SVG}text")]
        self.lines, self.warnings = [], 0
        for path in element.findall(f"{SVG}path"):
            # A warning's exclamation mark is the only stroke of this width.
            if path.get("stroke-width") == "1.2":
                self.warnings += 1
            else:
                self.lines += map(_points, path.get("d").split("M")[1:])

    def faults(self):
        """All that overlaps, is struck through, or lies outside the picture."""
        things = [*self.boxes.items(), *self.labels]
        rects = np.array([rect for _, rect in things]).reshape(-1, 4)
        pieces = {_spanned(a, b) for line in self.lines for a, b in pairwise(line)}
        found = [
            f"{things[a][0]} overlaps {things[b][0]}" for a, b in _meeting(rects, rects) if a < b
        ]
        strokes = np.array(list(pieces)).reshape(-1, 4)
        found += [f"a line runs through {things[at][0]}" for at, _ in _meeting(rects, strokes)]
        drawn = np.concatenate([rects, strokes])
        outside = ((drawn[:, :2] < self.view[:2]) | (drawn[:, 2:] > self.view[2:])).any(1)
        return found + [f"{rect} is cropped" for rect in drawn[outside]]

    def edges(self):
        """The pairs of names that a line joins, from the bottom of one to the top of the other."""
        bottoms, tops = defaultdict(list), defaultdict(list)
        for name, rect in self.boxes.items():
            bottoms[rect.bottom].append(name)
            tops[rect.top - ARROW].append(name)
        bottoms, tops = (
            {
                y: (names, np.array([self.boxes[name] for name in names]))
                for y, names in side.items()
            }
            for side in (bottoms, tops)
        )

        def box_at(side, x, y):
            names, rects = side.get(y, ([], np.empty((0, 4))))
            hits = np.flatnonzero((rects[:, 0] < x) & (x < rects[:, 2]))
            return names[hits[0]] if len(hits) else None

        pairs = {(box_at(bottoms, *line[0]), box_at(tops, *line[-1])) for line in self.lines}
        return {pair for pair in pairs if None not in pair}


def panes_of(svg):
    root = ElementTree.fromstring(svg)
    style = root.find(f"{SVG}style").text or ""
    sizes = {name: float(size) for name, size in re.findall(r"\.(\w+)\{.*?size:([\d.]+)", style)}
    windows = list(root.iter(f"{SVG}svg"))[1:]
    return [Pane(each, sizes) for each in windows if each.find(f"{SVG}svg") is None]


def png_size(png):
    assert png.startswith(b"\x89PNG")
    return struct.unpack(">II", png[16:24])


def svg_size(svg):
    root = ElementTree.fromstring(svg)
    return float(root.get("width")), float(root.get("height"))


def drawn_edges_of(graph, pane):
    """The edges that the graph has between the nodes that have a box."""
    pairs = set()
    for node in graph:
        earlier = [edge.source.node for edge in node.inputs if edge.source] + list(node.after)
        pairs |= {(graph[each].name, node.name) for each in earlier}
    return {pair for pair in pairs if set(pair) <= pane.boxes.keys()}


def _rect(element):
    x, y, width, height = (float(element.get(key)) for key in ("x", "y", "width", "height"))
    return Rect(x, y, x + width, y + height)


def _extent(text, sizes):
    x, y, size = float(text.get("x")), float(text.get("y")), sizes[text.get("class")]
    return Rect(x, y - 0.76 * size, x + MONO_EM * size * len(text.text), y + 0.1 * size)


def _points(path):
    numbers = list(map(float, re.findall(r"-?[\d.]+", path)))
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _spanned(a, b):
    return min(a[0], b[0]), min(a[1], b[1]), max(a[0], b[0]), max(a[1], b[1])


def _meeting(rects, others, chunk=256):
    """The pairs of indices whose insides meet. Near rectangles are tried together."""
    order = np.lexsort((rects[:, 0], rects[:, 1]))
    for start in range(0, len(order), chunk):
        some = order[start : start + chunk]
        hull = np.concatenate([rects[some, :2].min(0), rects[some, 2:].max(0)])
        near = np.flatnonzero(_meet(hull, others))
        for a, b in np.argwhere(_meet(rects[some, None], others[near])):
            yield some[a], near[b]


def _meet(a, b):
    across = (a[..., 0] < b[..., 2]) & (b[..., 0] < a[..., 2])
    return across & (a[..., 1] < b[..., 3]) & (b[..., 1] < a[..., 3])
