"""ONNX models into the service with their weight files, and out of it again."""

import io
import json
import socket
import tarfile
import zipfile
from urllib.parse import urlsplit

import numpy as np
import onnx
import pytest

import passlens
from passlens.io.onnx import wire, writer
from passlens.io.onnx.original import file_of
from passlens_server.jobs.graphs import Origin, open_graph, parse_graph
from passlens_server.jobs.onnx_files import write_model
from tests.onnx_models import assert_same_outputs, dense, with_external_data
from tests.server.graphs import conv_chain
from tests.server.running import expect, refused, wait_until
from tests.shared_files import shared

MODEL, DATA = with_external_data(dense(), "weights/w.bin")
FOLDER = {"net/README.md": b"# Net", "net/weights/w.bin": DATA, "net/net.onnx": MODEL}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def post(server, files, route="/graphs"):
    return server.api.post(route, files=[("file", part) for part in files.items()])


def downloaded(server, path, **query):
    """The model and the warnings."""
    response = server.api.get(f"{path}/onnx", params=query)
    assert response.status_code == 200, response.text
    return onnx.load_from_string(response.content), json.loads(
        response.headers["passlens-warnings"]
    )


@pytest.mark.parametrize("route", ["/graphs", "/runs/import?model_as_graph=true"])
@pytest.mark.parametrize("files", [FOLDER, {"net.zip": zipped(FOLDER)}], ids=["folder", "archive"])
def test_a_model_with_its_weight_files_is_one_graph(server, files, route):
    graph = expect(post(server, files, route), 201)
    assert graph["warnings"] == []
    assert downloaded(server, f"/graphs/{graph['id']}") == (dense(), [])
    stored = (server.data_dir / "items" / graph["id"]).iterdir()
    assert b"# Net" not in [path.read_bytes() for path in stored]


def test_a_real_model_and_its_data_file_loose(server):
    path = shared("samples/onnx/vit_dy.onnx")
    files = {each.name: each.read_bytes() for each in path.parent.glob("vit_dy.*")}
    graph = expect(post(server, files), 201)
    assert (graph["name"], graph["warnings"]) == ("vit_dy.onnx", [])
    assert_same_outputs(onnx.load(path), downloaded(server, f"/graphs/{graph['id']}")[0])


def test_two_models_are_refused_and_leave_nothing(server):
    before = server.stored_ids()
    problem = refused(post(server, {"a.onnx": MODEL, "b.onnx": MODEL}), 422)
    assert "one ONNX model" in problem["detail"] and server.stored_ids() == before


def test_only_uploaded_files_are_read(server, tmp_path):
    (private := tmp_path / "private.bin").write_bytes(DATA)
    uploads = []
    for location in (str(private), "../" * 20 + str(private), "1", "data-0", "../w.bin"):
        model, _ = with_external_data(dense(), location)
        uploads.append({"net/net.onnx": model, "net/other": DATA, "w.bin": DATA})
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        (tmp_path / "net.onnx").write_bytes(with_external_data(dense(), "link")[0])
        (tmp_path / "link").symlink_to(private)
        for name in ("net.onnx", "link"):
            archive.add(tmp_path / name, name)
    for files in (*uploads, {"net.tar": content.getvalue()}):
        graph = expect(post(server, files), 201)
        assert [warning["code"] for warning in graph["warnings"]] == ["missing-weights"]
        model, [warning] = downloaded(server, f"/graphs/{graph['id']}")
        assert "did not come with the model" in warning
        assert not model.graph.initializer[0].raw_data


def test_a_step_is_written_until_device_formats_are_chosen(server):
    path = shared("samples/onnx/mnv3_ts.onnx")
    graph = expect(post(server, {path.name: path.read_bytes()}), 201)
    run = f"/runs/{server.ended(server.start(graph['id']))['id']}"
    detail = refused(server.api.get(f"{run}/onnx"), 422)["detail"]
    last = int(detail.rpartition(" ")[2].rstrip("."))
    assert refused(server.api.get(f"{run}/onnx?step={last + 1}"), 422)["detail"] == detail
    written, _ = downloaded(server, run, step=last)
    assert "GlobalAveragePool" not in [node.op_type for node in written.graph.node]
    assert_same_outputs(onnx.load(path), written, 1e-4)


def test_another_dialect_is_refused(server):
    response = server.api.get(f"/graphs/{server.upload(conv_chain(1))}/onnx")
    assert "of the ge dialect" in refused(response, 422)["detail"]


def stored(folder, model):
    folder.mkdir()
    onnx.save(model, folder / "0")
    parse_graph(folder, Origin("0", "net.onnx"))
    return folder


def test_a_model_with_a_data_file_is_a_zip_with_the_weights_that_a_pass_stored(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(writer, "MOST_INLINE_BYTES", 1000)
    folder, weight = stored(tmp_path / "graph", dense()), np.ones((40, 40), np.float32)
    key = passlens.run(open_graph(folder), passes=[]).graph.weights.add(weight)
    assert (open_graph(folder).weights.load(key) == weight).all()
    (scratch := tmp_path / "scratch").mkdir()
    zipfile.ZipFile(scratch / write_model(folder, 0, folder, scratch).file).extractall(tmp_path)
    assert (tmp_path / "model.onnx.data").exists()
    assert_same_outputs(dense(), tmp_path / "model.onnx")
    assert passlens.to_onnx(passlens.load(scratch / "model.zip")) == dense()


def test_the_weights_of_a_large_upload_stay_in_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr(wire, "_SMALLEST_FILE", 0)
    model = dense(np.random.default_rng(0).random((128, 64), np.float32))
    model.graph.node.add(op_type="Constant", output=["c"]).attribute.append(
        onnx.helper.make_attribute("value", model.graph.initializer[0])
    )
    graph = open_graph(folder := stored(tmp_path / "graph", model))
    assert file_of(graph).model.ByteSize() < 1000
    assert passlens.to_onnx(graph) == model
    (folder / "0").write_bytes(model.SerializeToString()[:-5000])
    with pytest.raises(passlens.PassLensError, match="truncated"):
        parse_graph(folder, Origin("0", "net.onnx"))


def test_an_upload_that_is_cancelled_while_it_is_read_stores_nothing(server):
    body = json.dumps(conv_chain(20_000)).encode()
    address, before, graphs = urlsplit(server.url), server.stored_ids(), server.get("/graphs")

    def is_received():
        folders = (server.data_dir / "items" / each for each in server.stored_ids() - before)
        return any(file.stat().st_size == len(body) for x in folders for file in x.glob("0"))

    head = f"POST /api/v1/graphs HTTP/1.1\r\nhost: {address.netloc}\r\ncontent-length: {len(body)}"
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(f"{head}\r\n\r\n".encode() + body)
        wait_until(is_received)
    wait_until(lambda: server.stored_ids() <= before)
    assert server.get("/graphs") == graphs
