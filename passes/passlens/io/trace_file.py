"""Keeps an import path of release 0.1.0 working."""

from passlens.io.traces.trace_file import load_trace

__all__ = ["load_trace"]
