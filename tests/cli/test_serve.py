import gzip
import shutil
import signal
import socket
import sys

import pytest

from passlens.errors import UsageError
from passlens_server.config import load_config
from tests.cli.command import passlens, saved
from tests.server.graphs import conv_chain, dangling, write_dump, zipped_dump
from tests.server.running import Server


def serve_fails(tmp_path, *arguments):
    return passlens("serve", "--no-browser", "--data-dir", tmp_path, *arguments, status=2).stderr


def test_inputs_are_opened_and_ctrl_c_stops_the_server_quietly(tmp_path):
    plain, dump = saved(tmp_path, conv_chain(1), "one.json"), write_dump(tmp_path / "job")
    (tmp_path / "job.zip").write_bytes(zipped_dump())
    (tmp_path / "one.gz").write_bytes(gzip.compress(plain.read_bytes()))
    inputs = [plain, dump, tmp_path / "job.zip", tmp_path / "one.gz"]
    with Server(tmp_path / "data", *inputs) as server:
        shutil.rmtree(dump)
        paths = [server.process.stdout.readline().strip().removeprefix(server.url) for _ in inputs]
        assert [server.get(path)["name"] for path in paths] == [each.name for each in inputs]
        assert [path.split("/")[1] for path in paths] == ["graphs", "runs", "runs", "graphs"]
        assert server.ended(server.get(paths[1])["id"])["steps"] == 1
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait() == 0
    assert {entry["level"] for entry in server.logged()} == {"info"}


def test_an_unreadable_input_stops_it_from_starting(tmp_path):
    assert "node 'relu'" in serve_fails(tmp_path, "--port", 0, saved(tmp_path, dangling()))


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is already in use" in serve_fails(tmp_path, "--port", port)


def test_an_address_that_others_can_reach_needs_a_token(tmp_path):
    assert "PASSLENS_TOKEN" in serve_fails(tmp_path, "--port", 0, "--host", "0.0.0.0")


@pytest.mark.skipif(sys.platform != "linux", reason="the XDG folders are Linux's")
def test_data_goes_to_the_users_data_folder_unless_told_otherwise(monkeypatch, tmp_path):
    monkeypatch.delenv("PASSLENS_DATA_DIR", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert load_config().data_dir == tmp_path / "passlens"
    monkeypatch.setenv("PASSLENS_DATA_DIR", str(tmp_path / "set"))
    assert load_config().data_dir == tmp_path / "set"
    assert load_config(tmp_path / "flag").data_dir == tmp_path / "flag"


@pytest.mark.parametrize(
    "variable", ["PASSLENS_WORKERS", "PASSLENS_MAX_QUEUE", "PASSLENS_MAX_RANK"]
)
def test_a_senseless_setting_is_named(monkeypatch, variable):
    monkeypatch.setenv(variable, "many")
    with pytest.raises(UsageError, match=variable):
        load_config()
