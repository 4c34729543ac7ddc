"""A compiler's dump files as a trace: stages, lineages, matching nodes, and their differences."""

from passlens.timeline.changes import Difference, diff
from passlens.timeline.discovery import open_dumps
from passlens.timeline.dumps import Dumps, Lineage, Skipped, Stage
from passlens.timeline.files import holds_dumps
from passlens.timeline.replaying import replay

__all__ = [
    "Difference",
    "Dumps",
    "Lineage",
    "Skipped",
    "Stage",
    "diff",
    "holds_dumps",
    "open_dumps",
    "replay",
]
