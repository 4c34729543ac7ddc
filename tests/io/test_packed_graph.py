import gc
import gzip
import io
import tempfile
import zipfile

import numpy as np
import pytest

from passlens.errors import ReadError
from tests.io.ge import dumps
from tests.io.ge.dumps import read

DUMP = dumps.text(dumps.SMALL_MODEL)


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_the_one_graph_among_other_files_opens(tmp_path, scratch):
    members = {"a\\ge.txt": DUMP, "__MACOSX/._ge.txt": DUMP, "fusion_result.json": "{}", "e": ""}
    assert read(tmp_path, zipped(members)).node_count == 7
    assert list(scratch.iterdir()) == []


def test_weights_last_as_long_as_the_graph(tmp_path, scratch):
    weight = np.arange(100, dtype="<f4")
    model = dumps.model(dumps.graph("g", dumps.const("w", dumps.desc((100,)), weight.tobytes())))
    graph = read(tmp_path, gzip.compress(dumps.binary(model)))
    assert (graph.weights.load("w") == weight).all()
    del graph
    gc.collect()
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.txt": DUMP, "b.txt": DUMP}, "^dump: it holds several graphs.*passlens timeline"),
        ({"notes.txt": "hello"}, "^dump: the archive holds no graph"),
        ({"inner.zip": zipped({"a.txt": DUMP})}, "^dump: the archive holds no graph"),
        ({"a.txt": DUMP + "}\n"}, r"^a\.txt: line \d+"),
    ],
)
def test_other_archives_say_what_is_wrong(tmp_path, scratch, members, message):
    with pytest.raises(ReadError, match=message):
        read(tmp_path, zipped(members))
    assert list(scratch.iterdir()) == []
