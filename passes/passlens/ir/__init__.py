"""The graph model: immutable nodes and ports, held in an indexed graph."""

from passlens.ir.attrs import NO_ATTRS, Attrs, freeze
from passlens.ir.constant import Constant, WeightSource
from passlens.ir.graph import Dialect, Graph, Notice
from passlens.ir.node import Input, Node, Ref
from passlens.ir.port import Device, Port
from passlens.ir.shapes import UNKNOWN_DIM, UNKNOWN_RANK, Shape

__all__ = [
    "NO_ATTRS",
    "UNKNOWN_DIM",
    "UNKNOWN_RANK",
    "Attrs",
    "Constant",
    "Device",
    "Dialect",
    "Graph",
    "Input",
    "Node",
    "Notice",
    "Port",
    "Ref",
    "Shape",
    "WeightSource",
    "freeze",
]
