"""The one call that turns bytes into text, and the one way to write a file."""

import errno
import io
import os
import zipfile

import pytest

import passlens
from passlens.errors import ReadError, UsageError
from passlens.io import load
from passlens.io.files import write_file
from passlens.io.text import BLOCK, decode, encoding_of
from passlens.options import load_files
from passlens.timeline import open_dumps, replay
from tests.io.ge import dumps
from tests.targets.test_vendor_tables import CONFIG

GRAPH = '"卷积层" = Data() -> <f32[2]>\n'
TEXTS = [GRAPH, "BM = Data()\n", '{"nodes":[{"op":"A"}]}', "# ¿§±é😀\nx=Data()", GRAPH * 5000]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_unicode_reads_exactly_and_without_a_warning(encoding):
    for text in TEXTS:
        assert decode(text.replace("\n", "\r\n").encode(encoding)) == (text, [])


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_character_may_lie_across_any_block_or_come_late(encoding):
    for padding in [*range(8), *range(BLOCK - 4, BLOCK + 4), 5 * BLOCK]:
        text = "#" * padding + "\n" + GRAPH * 3000
        assert decode(text.encode(encoding)).text == text


def test_zeros_after_the_text_do_not_make_it_binary():
    assert encoding_of(io.BytesIO(GRAPH.encode() + bytes(5000))).name == "utf-8"


def test_a_byte_of_no_known_encoding_is_refused_with_its_line():
    with pytest.raises(ReadError, match="line 2: the text is not UTF-8"):
        decode(b"x = Data()\n# caf\xe9\n")


@pytest.mark.parametrize("is_streamed", [False, True])
def test_gbk_reads_with_a_warning(tmp_path, is_streamed):
    dump = dumps.text(dumps.model(dumps.graph("g", dumps.op("NAME", "Data"))))
    text = dump.replace("NAME", "卷积层") if is_streamed else GRAPH
    (tmp_path / "g").write_bytes(text.encode("gbk"))
    graph = passlens.load(tmp_path / "g")
    assert "卷积层" in graph
    assert [each.code for each in graph.warnings] == ["guessed-encoding"]


def test_names_in_gbk_are_read_from_an_archive(tmp_path):
    names = {"AAAA.pir": "0_图.pir", "BBBBBBBBBB.pir": "1_算子选择.pir"}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for number, name in enumerate(names):
            archive.writestr(name, f"x = Data() -> <f32[{number + 1}]>")
    content = packed.getvalue()
    for placeholder, name in names.items():
        content = content.replace(placeholder.encode(), name.encode("gbk"))
    (tmp_path / "d.zip").write_bytes(content)
    summary = replay(open_dumps(tmp_path / "d.zip", tmp_path).lineage()).finish().summary
    assert [each.name for each in summary.passes] == list(names.values())
    assert [each.code for each in summary.warnings] == ["guessed-encoding"]


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (path := tmp_path / "g.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UsageError, match=r"cannot write .*g\.json: No space"):
        passlens.save(passlens.from_text(GRAPH), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_link_and_a_file_mode_are_kept(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    write_file(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )


def test_standard_output_is_written_and_not_replaced(tmp_path, capfd):
    (link := tmp_path / "out.json").symlink_to("/dev/stdout")
    write_file(link, b"new")
    assert capfd.readouterr().out == "new"


def test_a_profile_in_gbk_is_read_with_a_warning(tmp_path):
    (path := tmp_path / "p.csv").write_bytes(
        "Op Name,Task Duration(us)\n卷积层,2.5\n".encode("gbk")
    )
    joined = passlens.explain(passlens.from_text(GRAPH), profile=path).profile
    assert joined.times == {"卷积层": 2.5}
    assert "read as GB18030" in joined.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_graph_is_recognized_by_a_chinese_name_after_a_long_comment(tmp_path, encoding):
    (tmp_path / "g").write_bytes(("# comment\n" * 300 + "卷积层 = Data()").encode(encoding))
    assert "卷积层" in passlens.load(tmp_path / "g")


@pytest.mark.parametrize("claim", ["# coding: gbk", '<meta charset="gbk">', "<?xml encoding='gbk'"])
def test_utf8_is_never_misread_for_what_it_mentions(claim):
    text = f"{claim}\n卷积 = Data()\n"
    assert decode(text.encode()) == (text, [])


def test_a_guessed_file_name_or_kernel_table_gives_a_warning(tmp_path):
    (path := tmp_path / os.fsdecode("模型.pir".encode("gbk"))).write_text("x = Data()\n")
    assert [each.code for each in load(path).warnings] == ["guessed-encoding"]
    (table := tmp_path / "gbk.config").write_bytes(f"# 算子信息表\n{CONFIG}".encode("gbk"))
    load_files({"target": table}, (said := []).append)
    assert len(said) == 1 and said[0].startswith("gbk.config: ") and "GB18030" in said[0]
