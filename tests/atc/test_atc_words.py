"""Reading an atc command line as people paste it, and writing it again."""

import random
import shlex

import pytest

from passlens.engine.atc_flags import without_paths
from passlens.engine.atc_words import is_writable, parse_flags, write_flags
from passlens.errors import UsageError

FLAGS = {"soc_version": "Ascend310P3", "input_shape": "a:1,-1;b:"}
A, B = "--soc_version=Ascend310P3", '--input_shape="a:1,-1;b:"'


@pytest.mark.parametrize(
    "command",
    [
        f"{A} {B}",
        f"atc {A} {B}",
        f"/usr/local/Ascend/bin/atc.bin {A} {B}",
        f"python3 -m ge.pyatc {A} {B}",
        f"$ DUMP_GE_GRAPH=2 atc {A} {B} > atc.log 2>&1",
        f"(base) root@box:~/atc# atc {A} {B} | tee log",
        f"# atc {A} {B}",
        f"#!/bin/sh\n# atc --soc_version=old\nsource set_env.sh\natc {A} {B} # don't\n",
        f"\ufeffatc \\\r\n  {A} \\ \r\n  {B} \\",
        f"atc \\\n> {A} \\\n> {B}",
        f"atc \\ {A} \\ {B}",
        f"{A}\n{B}\n",
        "atc --soc-version Ascend310P3 --input-shape 'a:1,-1;b:'",
        f"atc {A} --input_shape=\u201ca:1,-1;b:\u201d",
        f"atc --soc_version=Ascend310 {A} --input_shape=a:1,-1;b:",
        ["atc", "--soc_version", "Ascend310P3", "--input_shape=a:1,-1;b:"],
    ],
)
def test_a_command_as_it_is_pasted(command):
    assert parse_flags(command) == FLAGS


def test_nothing_is_expanded_and_a_value_may_be_called_atc():
    assert parse_flags("--output atc --log '$(id)'") == {"output": "atc", "log": "$(id)"}


@pytest.mark.parametrize(
    ("command", "problem"),
    [("atc --input_shape='a:1", "quote"), ("--input_shape=a:1, 3", "'3' is neither a flag")],
)
def test_a_command_that_cannot_be_read(command, problem):
    with pytest.raises(UsageError, match=problem):
        parse_flags(command)


@pytest.mark.parametrize("seed", range(20))
def test_flags_come_back_from_their_words_and_from_a_command_line(seed):
    rng = random.Random(seed)
    letters = "ab1 ;:,=-'\"$|>&\\/#"
    flags = {f"flag_{n}": "".join(rng.choices(letters, k=rng.randrange(12))) for n in range(30)}
    assert parse_flags(write_flags(flags)) == flags
    assert parse_flags(shlex.join(["atc", *write_flags(flags)])) == flags


def test_a_run_keeps_no_folder_and_tells_two_files_of_one_name_apart():
    flags = parse_flags(
        "--model=/m/a.onnx --keep_dtype=/a/x.cfg --customize_dtypes=b/x.cfg --debug_dir=/home/me/d"
        " --out_nodes=/head/Conv:0 --insert_op_conf="
    )
    assert without_paths(flags) == {
        "keep_dtype": "x.cfg",
        "customize_dtypes": "customize_dtypes_x.cfg",
        "debug_dir": "d",
        "out_nodes": "/head/Conv:0",
    }


def test_names_that_atc_cannot_hold():
    assert is_writable("/a/b:0") and is_writable("a;b", in_file=True)
    assert not any(map(is_writable, ["a;b", "a\nb", " a", ""]))
    assert not is_writable("OpType::Relu", in_file=True)
