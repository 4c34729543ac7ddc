import os

import pytest

from passlens_server.workers import forking

pytestmark = [
    pytest.mark.skipif(not forking.CAN_FORK, reason="PassLens forks only on Linux"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def process_that_works(path):
    forking.on_another_core(lambda: path.write_text(str(os.getpid())))
    return int(path.read_text())


def test_another_process_does_the_work(tmp_path):
    assert process_that_works(tmp_path / "pid") != os.getpid()


def test_without_memory_for_a_fork_the_work_is_done_here(tmp_path, monkeypatch):
    def refuse():
        raise OSError("Cannot allocate memory")

    monkeypatch.setattr(os, "fork", refuse)
    assert process_that_works(tmp_path / "pid") == os.getpid()


def test_an_error_reaches_the_caller(tmp_path):
    with pytest.raises(FileNotFoundError):
        process_that_works(tmp_path / "missing" / "pid")
