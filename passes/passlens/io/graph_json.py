"""Keeps an import path of release 0.1.0 working."""

from passlens.io.native.graph_json import to_json

__all__ = ["to_json"]
