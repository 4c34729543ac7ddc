import pytest

import passlens
from passlens.analysis.history import history
from passlens.errors import UsageError
from tests.debugging.traces import NAMES, all_names, differences, some_of, tables, trace_named


@pytest.mark.parametrize("name", NAMES)
def test_a_history_is_what_comparing_whole_graphs_finds(name):
    trace, changes = trace_named(name), list(differences(name))
    every_version = {(key, node.name) for table in tables(name) for key, node in table.items()}
    for node in some_of(all_names(name), 40):
        ids = {key for key, known in every_version if known == node}
        expected = [
            (step, "created" if not old else "changed" if new else "gone", (new or old).name)
            for step, pairs in enumerate(changes, 1)
            for old, new in pairs
            if (new or old).id in ids
        ]
        found = history(trace, node)
        kinds = {"replaced": "gone", "removed": "gone"}
        told = [(each.step, kinds.get(each.kind, each.kind), each.node) for each in found.entries]
        assert sorted(told) == sorted(expected)
        assert found.in_input == bool(ids & tables(name)[0].keys())
        for each in found.entries:
            around = tables(name)[each.step - 1 : each.step + 1]
            assert set(each.related) <= {n.name for table in around for n in table.values()}
            assert bool(each.related) or each.kind != "replaced"
            assert each.reason == trace.steps[each.step - 1].reason
        names = {known for key, known in every_version if key in ids}
        assert found.declines == [each for each in trace.declines if each.node in names]


@pytest.fixture(scope="module")
def two_convolutions():
    graph = passlens.from_text("""
        x = Data() -> <f16[1,16,8,8] NCHW>
        w = Const() -> <f16[16,16,1,1] NCHW>
        a = Conv2D(x, w) -> <f16[1,16,8,8] NCHW>
        b = Conv2D(a, w) -> <f16[1,16,8,8] NCHW>
        out = NetOutput(b)""")
    return passlens.run(graph, passes="select-kernels,insert-transdata,cse").finish()


def test_a_conversion_tells_where_it_came_from_and_what_took_its_place(two_convolutions):
    merge = next(step for step in two_convolutions.steps if step.pass_name == "cse")
    found = history(two_convolutions, merge.removed[0])
    created, replaced = found.entries
    assert not found.in_input
    assert (created.kind, created.pass_name, created.related) == (
        "created",
        "insert-transdata",
        ["b"],
    )
    assert (replaced.kind, replaced.pass_name, replaced.step) == ("replaced", "cse", merge.index)
    last = two_convolutions.graph_at(merge.index)
    (heir,), gone = replaced.related, two_convolutions.graph_at(merge.index - 1)[found.node]
    assert (last[heir].op, last[heir].inputs) == (gone.op, gone.inputs)


def test_a_kernel_choice_brings_its_candidates(two_convolutions):
    choice = history(two_convolutions, "a").entries[0]
    assert choice.pass_name == "select-kernels"
    assert [each["chosen"] for each in choice.reason.facts["candidates"]].count(True) == 1


def test_a_name_that_never_occurs_is_refused(two_convolutions):
    with pytest.raises(UsageError, match="no step of the trace has a node named 'c'"):
        history(two_convolutions, "c")
