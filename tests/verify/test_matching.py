import random
import shutil

import pytest

import passlens
from passlens import PassLensError
from passlens.analysis.verify.names import ModelNames
from tests.shared_files import shared
from tests.verify.compiles import PACKED_CONCAT, compiled, model, profile

ON_310 = {"target": "ascend310"}


def counts(score):
    return score.real, score.predicted, score.matched


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/a/Conv/a/Relu", {"/a/Conv", "/a/Relu"}),
        ("/a/Conv_1/a/Relu", {"/a/Conv_1", "/a/Relu"}),
        ("PartitionedCall_/a/Conv_Conv2D_1", {"/a/Conv"}),
        ("trans_TransData_1/a/Convfunction_graph_1//a/Conv_pass.1", {"/a/Conv"}),
        ("x_0_aipp/a/Conv", {"x", "/a/Conv"}),
        ("/a/Conv_12", set()),
        ("trans_TransData_1", set()),
        ("Softmax_1", set()),
    ],
)
def test_the_models_nodes_are_found_in_a_compilers_names(text, expected):
    names = ["x", "1", "/a/Conv", "/a/Conv_1", "/a/Relu"]
    graph = passlens.from_text("\n".join(f'"{name}" = Data() -> <f32[1]>' for name in names))
    assert ModelNames(graph).within([text]) == expected


def test_extra_conversions_blame_the_op_whose_format_differs(tmp_path):
    result = passlens.verify(model(), profile(tmp_path / "p.csv", PACKED_CONCAT), **ON_310)
    assert (counts(result), result.f1) == ((2, 5, 2), round(4 / 7, 4))
    assert {(row.code, row.culprit) for row in result.extra} == {("format-differs", "joined")}
    assert [(row.real_node, row.time_us) for row in result.matches] == [
        ("trans_TransData_71", 10),
        ("trans_TransData_9", 15),
    ]
    assert all(row.cause for row in result.matches)


def test_missed_conversions_do_too():
    result = passlens.verify(model(), compiled(model(), **ON_310), target="ascend310b")
    assert counts(result) == (5, 2, 2)
    assert {(row.code, row.culprit) for row in result.missed} == {("format-differs", "joined")}
    assert counts(result.casts) == (2, 2, 2)


def test_the_same_conversion_in_another_place_is_no_match(tmp_path):
    early = [*PACKED_CONCAT[:4], PACKED_CONCAT[5], PACKED_CONCAT[4]]
    result = passlens.verify(model(), profile(tmp_path / "p.csv", early), target="ascend310b")
    assert counts(result) == (2, 2, 1)


def test_a_profile_that_was_sorted_by_duration_is_put_back_in_order(tmp_path):
    path = profile(tmp_path / "p.csv", PACKED_CONCAT)
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *rows[::-1]]))
    assert counts(passlens.verify(model(), path, target="ascend310b")) == (2, 2, 2)


@pytest.mark.parametrize("seed", range(5))
def test_matches_do_not_depend_on_the_numbers_in_names(seed):
    # Both branches have 8 channels, so their conversions differ only in where they stand.
    real = compiled(model(8, 8), **ON_310)
    inserted = [node for node in real if node.inserted_by]
    shuffled = random.Random(seed).sample(inserted, len(inserted))
    names = {node.id: other.name for node, other in zip(inserted, shuffled, strict=True)}
    renamed = passlens.Graph(node.replace(name=names.get(node.id, node.name)) for node in real)
    result = passlens.verify(model(8, 8), renamed, **ON_310)
    rows = result.matches + result.casts.matches
    assert len(rows) == 7
    assert all(row.real_node == names[real[row.node].id] for row in rows)


def test_a_profile_is_joined_to_a_run_by_place(tmp_path):
    run = passlens.run(model(), target="ascend310b")
    explanation = passlens.explain(run, profile=profile(tmp_path / "p.csv", PACKED_CONCAT))
    timed = [(row.change, row.time_us) for row in explanation.conversions if row.time_us]
    assert timed == [("NC1HWC0 > NCHW", 15), ("NCHW > NC1HWC0", 10)]
    assert (explanation.profile.conversions_us, explanation.profile.unmatched) == (25, [])


def test_a_compile_of_another_model_is_refused(tmp_path):
    strangers = [(f"other_{n}", *task[1:]) for n, task in enumerate(PACKED_CONCAT)]
    with pytest.raises(PassLensError, match=r"p\.csv.*not a compile of this model"):
        passlens.verify(model(), profile(tmp_path / "p.csv", strangers))
    with pytest.raises(PassLensError, match=r"other shapes.*another model"):
        passlens.verify(model(), compiled(model(hw=16), **ON_310), **ON_310)
    with pytest.raises(PassLensError, match="is not compiled"):
        passlens.verify(model(), model())


def test_a_profile_warns_of_an_unknown_chip_and_of_aipp(tmp_path):
    first = ("image_0_aippleft", "Conv2D", 20, "NHWC 1,8,8,3", "NC1HWC0 1,1,8,8,16")
    result = passlens.verify(model(), profile(tmp_path / "p.csv", [first, *PACKED_CONCAT[2:]]))
    assert {each.code for each in result.warnings} == {"aipp-differs", "guessed-chip"}


@pytest.mark.samples
@pytest.mark.slow
def test_a_dump_is_read_as_a_file_a_folder_and_an_archive(tmp_path):
    folder = tmp_path / "dump"
    folder.mkdir()
    for path in shared("samples/ge/hpa").glob("ge_proto_0003[67]_*"):
        last = max(shutil.copy(path, folder), *map(str, folder.iterdir()))
    archive = shutil.make_archive(tmp_path / "dump", "zip", folder)
    [early] = shared("samples/ge/hpa").glob("ge_proto_00018_*")
    for real in (last, folder, archive):
        assert counts(passlens.verify(early, real, **ON_310)) == (6, 6, 6)
