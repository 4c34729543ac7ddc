"""Progress on standard error, and Ctrl-C."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from passlens.progress import Activity, current_activity, doing
from passlens_server.cli import progress
from tests.cli.command import saved
from tests.server import waiting
from tests.server.graphs import conv_chain
from tests.server.running import PROGRAM, clean_environment, wait_until


def test_activities_nest_and_the_outermost_count_is_shown():
    with doing("explaining"), doing(lambda: Activity("cse", 2, 5)):
        with pytest.raises(ValueError), doing(lambda: Activity("inner", 1, 9)):
            assert current_activity() == ("explaining · cse · inner", 2, 5)
            raise ValueError
        assert current_activity() == ("explaining · cse", 2, 5)
    assert current_activity() == ("", 0, 0)


def test_a_pipe_gets_plain_lines_on_standard_error(monkeypatch, capsys):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.01)
    with progress.progress_bar() as show, progress.progress_bar(), doing("conv\x1b[2J"):
        show("cse", 1, 3)
        wait_until(lambda: "1/3 cse · conv\\x1b[2J\n" in capsys.readouterr().err)
    capsys.readouterr()
    time.sleep(0.05)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("run --passes infer-shapes,wait -o out.json", "1/2 wait, step"),
        ("explain --after check-consistency=wait-in-what-ifs --csv out.csv", "what-if 1 · wait-in"),
    ],
)
def test_a_terminal_names_a_stuck_pass_and_ctrl_c_leaves_nothing(tmp_path, words, shown):
    command = [*PROGRAM, *words.split(), saved(tmp_path, conv_chain(2)), "--json"]
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*command, "--plugin", waiting.__file__],
        stdout=subprocess.PIPE,
        stderr=theirs,
        cwd=tmp_path,
        env=clean_environment(TERM="xterm", COLUMNS=200),
    ) as process:
        os.close(theirs)
        screen = bytearray()
        try:
            wait_until(lambda: screen.extend(os.read(ours, 4096)) or shown.encode() in screen)
        finally:
            process.send_signal(signal.SIGINT)
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(ours, 4096):
                screen += chunk
        assert (process.wait(), process.stdout.read()) == (130, b"")
    os.close(ours)
    assert screen.endswith(b"cancelled\r\n") and b"Traceback" not in screen
    assert [path.name for path in tmp_path.iterdir()] == ["graph.json"]


def test_ctrl_c_during_the_imports_gives_no_traceback():
    code = (
        "import signal, sys; from passlens_server.cli import main;"
        "sys.addaudithook(lambda event, given: event == 'import' and given[0] == 'typer'"
        " and signal.raise_signal(signal.SIGINT)); main()"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "cancelled\n")
