"""Writing a trace to its folder, a part at a time, so that it can be read while it grows."""

from concurrent.futures import ThreadPoolExecutor

from passlens.engine.reasons import may_quote
from passlens.engine.records import Snapshot, encode
from passlens.engine.trace import Trace
from passlens.io.traces.pieces import checkpoint, packed
from passlens.io.traces.recorder import Backlog, Recorder
from passlens_server.store.files import sync, write_whole
from passlens_server.store.trace_folder import TraceFolder, checkpoint_gap

_SMALL_GRAPH = 2000
"""With at most so many nodes, a checkpoint takes a few milliseconds, and every pass gets one."""
_FILES_AT_ONCE = 4


class TraceWriter(Recorder):
    """Checkpoints are a few steps for each node apart, and between two passes where they can be.

    `is_built_in` says that every reason comes from one of our own sentence functions. Then an
    export need not make each sentence again to know that it quotes no value.
    """

    def __init__(self, folder: TraceFolder, trace: Trace, *, is_built_in: bool = False) -> None:
        if not folder.checkpoint_path(0).exists():
            folder.write(checkpoint(0), encode(Snapshot.of(trace.first)))
        self._folder = folder
        self._is_built_in = is_built_in
        super().__init__(trace)

    def write(self, backlog: Backlog) -> None:
        """Put a backlog on the disk. It changes nothing in memory, so a fork can do it."""
        folder = self._folder
        with ThreadPoolExecutor(_FILES_AT_ONCE) as threads:
            # Packed here, so that only small pieces wait for a slow disk.
            writes = [
                threads.submit(write_whole, folder.path / piece.file_name, packed(content))
                for piece, content in backlog.encoded()
            ]
            if backlog.rules:
                write_whole(folder.rules_path, encode(self._trace.rules))
            for each in writes:
                each.result()
        sync(folder.path)

    def finish(self) -> None:
        self.write(self.take_backlog(is_last=True))
        self.write_ending()

    def write_ending(self) -> None:
        """Write what is known only after the last step, and is no part of a backlog."""
        if self._is_built_in:
            quoting = [step.index for step in self._steps if step.failed or may_quote(step.reason)]
            write_whole(self._folder.quoting_path, encode(quoting))
        for piece, content in self.last_graph():
            self._folder.write(piece, content)
        sync(self._folder.path)

    def _wants_checkpoint(self, between_passes: bool) -> bool:
        nodes, since = len(self._nodes), len(self) - self._checkpoint
        if between_passes:
            return since >= (1 if nodes <= _SMALL_GRAPH else checkpoint_gap(nodes))
        return since >= 2 * checkpoint_gap(nodes)
