"""What must hold of any timeline."""

from collections import Counter
from pathlib import Path

from passlens.io import load
from passlens.ir.order import execution_order
from passlens.ir.verify import verify
from passlens.timeline import open_dumps, replay
from passlens.timeline.changes import essence


def write(folder, files):
    for name, text in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return folder


def trace_of(path, scratch, lineage=None, **options):
    trace = replay(open_dumps(path, scratch).lineage(lineage), **options).finish()
    assert trace.summary.error is None, trace.steps[-1].reason
    return trace


def steps_in(trace, fragment):
    return [step for step in trace.steps if fragment in step.pass_name]


def content(graph, node):
    node = essence(node, graph.dialect, bookkeeping=False)
    return node.op, node.attrs, node.ports, node.constant, node.subgraphs, node.synthetic


def by_name(graph):
    def name(ref):
        return ref and (graph[ref.node].name, ref.index)

    return {
        node.name: (
            content(graph, node),
            [name(edge.source) for edge in node.inputs],
            {graph[earlier].name for earlier in node.after},
            name(node.owner),
        )
        for node in graph
    }


def by_structure(graph):
    """Each node as a hash of all that it is computed from, and of its holder: no names or ids."""
    hashes = {}
    for node in graph.current(execution_order(graph)):
        inputs = [
            edge.source and (hashes[edge.source.node], edge.source.index) for edge in node.inputs
        ]
        holder = node.owner and graph[node.owner.node].subgraphs[node.owner.index]
        hashes[node.id] = hash((content(graph, node), tuple(inputs), holder))
    return Counter(hashes.values())


def assert_follows(trace, graphs, canonical):
    """No step leaves a fault, and each stage ends on its graph. None stands for the one before."""
    graph, expected = trace.first.copy(), None
    makers = {node.id: node.inserted_by for node in graph}
    for entry, stated in zip(trace.summary.passes, graphs, strict=True):
        for step in trace.steps[entry.first_step - 1 :][: entry.steps]:
            step.apply(graph)
            assert step.edits and step.reason.facts["evidence"] == "inferred"
            edited = [edit.after for edit in step.edits if edit.after]
            readers = [reader for node in edited for reader in graph.consumers(node)]
            assert not list(verify(graph, edited + readers if len(graph) > 60 else None))
            for edit in step.edits:
                if edit.before is None and edit.after.inserted_by != entry.name:
                    assert edit.after.inserted_by == makers[edit.related[0]]  # an inlined copy
            makers |= {node.id: node.inserted_by for node in edited}
        if stated or entry.steps:
            expected = canonical(stated) if stated else expected
            assert canonical(graph) == expected, entry.name


def stage_graphs(lineage):
    last = None
    for stage in lineage.stages:
        data = Path(stage.path).read_bytes()
        yield None if data == last else load(stage.path)
        last = data
