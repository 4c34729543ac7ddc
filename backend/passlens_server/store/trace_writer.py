"""Writing a trace to its folder, step by step, so that it can be read while it grows."""

from passlens.engine.reasons import may_quote
from passlens.engine.records import Snapshot, encode
from passlens.engine.step import Step
from passlens.engine.trace import Trace
from passlens.io.traces.pieces import checkpoint
from passlens.io.traces.recorder import Recorder
from passlens_server.store.files import sync, write_whole
from passlens_server.store.trace_folder import TraceFolder, checkpoint_gap

_SMALL_GRAPH = 2000
"""With at most so many nodes, a checkpoint takes a few milliseconds, and every pass gets one."""


class TraceWriter(Recorder):
    """Checkpoints are a few steps for each node apart, and between two passes where they can be.

    `is_built_in` says that every reason comes from one of our own sentence functions. Then an
    export need not make each sentence again to know that it quotes no value.
    """

    def __init__(self, folder: TraceFolder, trace: Trace, *, is_built_in: bool = False) -> None:
        if not folder.checkpoint_path(0).exists():
            folder.write(checkpoint(0), encode(Snapshot.of(trace.first)))
        super().__init__(trace, folder.write)
        self._folder = folder
        self._is_built_in = is_built_in
        self._rules_written = 0

    def flush(self) -> None:
        super().flush()
        if len(rules := self._trace.rules) > self._rules_written:
            write_whole(self._folder.rules_path, encode(rules))
            self._rules_written = len(rules)
        sync(self._folder.path)

    def finish(self) -> None:
        if self._is_built_in:
            steps = self._trace.steps
            quoting = [step.index for step in steps if step.failed or may_quote(step.reason)]
            write_whole(self._folder.quoting_path, encode(quoting))
        super().finish()

    def _wants_checkpoint(self, step: Step, begins_entry: bool) -> bool:
        nodes, since = len(self._nodes), step.index - self._checkpoint
        if begins_entry:
            return nodes <= _SMALL_GRAPH or since > checkpoint_gap(nodes)
        return since > 2 * checkpoint_gap(nodes)
