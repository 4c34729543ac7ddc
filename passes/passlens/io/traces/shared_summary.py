"""A run's summary for a file without weights. Only what is known to quote no value stays."""

from typing import Any

from msgspec.structs import replace

from passlens.engine.pass_specs import pass_names
from passlens.engine.passes import registered_passes
from passlens.engine.reasons import WITHHELD
from passlens.engine.trace import Summary
from passlens.ir import Notice

_WARNINGS_WITHOUT_VALUES = frozenset(
    {
        # Readers
        *("cut-short", "guessed-encoding", "inferred-owner", "missing-producer", "missing-weights"),
        *("no-formats", "renamed", "unconnected", "unknown-format", "unknown-key"),
        *("bundled-models", "missing-stages", "other-encoding", "twin-read", "unowned-subgraph"),
        # The engine and the passes
        "cannot-compile",
        *("compiled-graph", "lossy-cast-removed", "missing-subgraph", "no-effect", "no-kernel"),
        *("not-proven", "not-visited", "partial-output", "precision-loss", "unknown-op"),
        *(
            "atc-flag",
            "atc-gear",
            "atc-name",
            "assumed-int8",
            "not-finite",
            "overflow",
            "unrelated-argument-cast",
        ),
    }
)
"""A warning has no facts to make it again from. One with another code loses its message."""


def summary_without_values(summary: Summary) -> Summary:
    """Return the summary without anything that may quote a weight.

    The error's message goes too. The failed step has a version of it without values.
    """
    known = registered_passes()
    plug_ins = {
        name
        for name in pass_names(summary.settings.passes)
        if name not in known or not known[name].__module__.startswith("passlens.")
    }
    warnings = [_warning(each, plug_ins) for each in summary.warnings]
    error = summary.error and replace(summary.error, message=WITHHELD)
    return replace(summary, warnings=warnings, error=error, results=_results(summary.results))


def _warning(notice: Notice, plug_ins: set[str]) -> Notice:
    if notice.code in _WARNINGS_WITHOUT_VALUES and notice.pass_name not in plug_ins:
        return notice
    return replace(notice, message=WITHHELD)


def _results(results: dict[str, Any]) -> dict[str, Any]:
    """Keep only the results that hold no weights.

    The built-in reports hold counts and relative errors. A plug-in's may hold anything.
    """
    kept: dict[str, Any] = {
        key: results[key] for key in ("optimum", "numerics", "fusions") if key in results
    }
    if numerics := kept.get("numerics"):
        # Why a step went unchecked may be an exception's message.
        unchecked = [each | {"reason": WITHHELD} for each in numerics.get("unchecked", ())]
        kept["numerics"] = numerics | {"unchecked": unchecked}
    return kept
