import asyncio
import time

import pytest

from passlens_server.problems import ServiceError
from passlens_server.workers import launcher
from passlens_server.workers.extensions import Extensions
from passlens_server.workers.pool import Pool
from tests.shared_files import ROOT


def chatter(text: str) -> str:
    print(text, flush=True)
    return text.upper()


def crash() -> None:
    raise KeyError("oops")


def hoard(megabytes: int) -> None:
    _kept = b"\x01" * (megabytes << 20)
    time.sleep(600)


@pytest.fixture(scope="module")
def call():
    """Calls a function of this module in a worker."""
    with pytest.MonkeyPatch.context() as patch, asyncio.Runner() as runner:
        patch.setenv("PYTHONPATH", str(ROOT))
        pool = Pool(1, Extensions())
        yield lambda *arguments: runner.run(pool.call(*arguments))
        runner.run(pool.close())


def test_what_a_job_prints_does_not_spoil_its_answer(call):
    assert call(chatter, "hello") == "HELLO"


def test_a_bug_in_a_job_is_an_error_and_the_pool_goes_on(call):
    with pytest.raises(ServiceError, match="KeyError: 'oops'"):
        call(crash)
    assert call(chatter, "again") == "AGAIN"


@pytest.mark.parametrize(("limit", "value"), [("RUN_MEMORY", 250 << 20), ("RUN_SECONDS", 1)])
def test_a_job_past_a_limit_is_ended_by_its_name(call, monkeypatch, limit, value):
    monkeypatch.setenv(f"PASSLENS_MAX_{limit}", str(value))
    with pytest.raises(ServiceError, match=f"PASSLENS_MAX_{limit}"):
        call(hoard, 300)


def test_where_there_is_no_fork_a_worker_starts_from_scratch(monkeypatch):
    monkeypatch.setattr(launcher, "CAN_FORK", False)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    with asyncio.Runner() as runner:
        pool = Pool(1, Extensions())
        assert runner.run(pool.call(chatter, "plain")) == "PLAIN"
        runner.run(pool.close())
