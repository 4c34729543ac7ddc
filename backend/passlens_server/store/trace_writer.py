"""Writing a trace to its folder, step by step, so that it can be read while it grows."""

from passlens.engine.reasons import may_quote
from passlens.engine.records import Snapshot, encode
from passlens.engine.trace import Trace
from passlens.io.traces.pieces import Piece, checkpoint
from passlens.io.traces.recorder import Recorder
from passlens_server.store.background import BackgroundWriter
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
        self._files = BackgroundWriter()
        self._folder = folder
        self._is_built_in = is_built_in
        self._rules_written = 0
        super().__init__(trace, self._write_piece)

    def flush(self) -> None:
        super().flush()
        self._files.wait()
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

    def _write_piece(self, piece: Piece, content: bytes) -> None:
        # A reader asks only for the steps that were flushed, and builds a broken index again.
        is_unread = piece.kind in ("steps", "index", "links")
        self._files.write(self._folder.path / piece.file_name, content, is_unread=is_unread)

    def _wants_checkpoint(self, between_passes: bool) -> bool:
        nodes, since = len(self._nodes), len(self) - self._checkpoint
        if between_passes:
            return nodes <= _SMALL_GRAPH or since >= checkpoint_gap(nodes)
        return since >= 2 * checkpoint_gap(nodes)
