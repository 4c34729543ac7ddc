"""Verifying a stored graph or run against an uploaded compile."""

from pathlib import Path
from typing import Literal

from passlens.analysis.verify.real import read_real_files
from passlens.engine.records import encode
from passlens.io.reading import collector_paused
from passlens.learning import learn
from passlens.options import JsonOptions, resolve_settings
from passlens.verifying import prediction_for, verify_graph, verify_model
from passlens_server.jobs.conversions import Subject, origin_of
from passlens_server.jobs.graphs import open_graph
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.workers.extensions import require_extensions

Form = Literal["json", "toml"]


def verify(
    subject: Subject, files: list[tuple[str, Path]], options: JsonOptions, form: Form
) -> bytes:
    """Match a run's result with the files. A graph is run first, with `options`."""
    require_extensions()
    trace = TraceFolder(subject.folder)
    with collector_paused():
        real, origin = read_real_files(files), origin_of(subject, trace)
        if origin:
            model, settings = origin.first(), origin.summary.settings
            verification = verify_graph(trace.graph_at(subject.step), origin, real)
        else:
            model = open_graph(subject.folder)
            settings = resolve_settings(model, **prediction_for(model, real, options).options)
            verification = verify_model(model, real, options)
        return learn(model, settings, real)[0].encode() if form == "toml" else encode(verification)
