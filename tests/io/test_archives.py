import bz2
import gzip
import io
import lzma
import random
import stat
import tarfile
import zipfile

import pytest

from passlens.errors import LimitError, ReadError
from passlens.io.archives import CutShort, is_archive, unpack

FILES = {"dump/a.txt": b"first", "dump/deep/b.txt": b"second" * 1000}


def tar_bytes(files, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(data, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, data
                archive.addfile(entry)
            else:
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def zip_bytes(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFLNK if isinstance(data, str) else stat.S_IFREG) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


PACKERS = {
    "zip": zip_bytes,
    "tar": tar_bytes,
    **{kind: lambda files, kind=kind: tar_bytes(files, kind) for kind in ("gz", "xz", "bz2")},
}


@pytest.fixture
def contents(tmp_path):
    def unpacked(data, name="upload"):
        (path := tmp_path / "archive").write_bytes(data)
        return {member.name: member.path.read_bytes() for member in unpack(path, tmp_path, name)}

    return unpacked


@pytest.mark.parametrize("kind", PACKERS)
def test_each_kind_is_told_by_its_content(kind, contents, tmp_path):
    assert contents(PACKERS[kind](FILES)) == FILES
    assert is_archive(tmp_path / "archive")


def test_text_is_no_archive(tmp_path):
    (path := tmp_path / "notes.zip").write_text("BZh, a mustard plaster")
    assert not is_archive(path)


@pytest.mark.parametrize(("module", "suffix"), [(gzip, "gz"), (lzma, "xz"), (bz2, "bz2")])
def test_a_compressed_file_is_one_member(module, suffix, contents):
    assert contents(module.compress(b"text"), f"a.txt.{suffix}") == {"a.txt": b"text"}


@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_windows_and_macos_archives_read_like_clean_ones(kind, contents):
    litter = dict.fromkeys(["__MACOSX/dump/._a.txt", "dump/._a.txt", "dump/.DS_Store"], b"x")
    files = {".\\" + name.replace("/", "\\"): data for name, data in FILES.items()}
    assert contents(PACKERS[kind](files | litter)) == FILES


@pytest.mark.parametrize("kind", ["zip", "gz"])
@pytest.mark.parametrize("name", ["../out", "a/../../out", "..\\out", "/out", "C:\\out"])
def test_a_member_may_not_name_a_path_outside(kind, name, contents):
    with pytest.raises(ReadError, match=r"upload: .* names a path outside"):
        contents(PACKERS[kind]({name: b"x"}))


@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_links_are_left_out(kind, contents, tmp_path):
    (private := tmp_path / "private").write_text("not for the archive")
    assert contents(PACKERS[kind]({"link": str(private), **FILES})) == FILES


@pytest.mark.parametrize("pack", [*PACKERS.values(), lambda files: gzip.compress(files["big"])])
def test_the_unpacked_size_is_limited(pack, contents, monkeypatch):
    monkeypatch.setenv("PASSLENS_MAX_UNPACKED_BYTES", "100000")
    with pytest.raises(LimitError, match="PASSLENS_MAX_UNPACKED_BYTES"):
        contents(pack({"big": bytes(200_000)}))


def test_empty_members_count_towards_the_limit(contents, monkeypatch):
    monkeypatch.setenv("PASSLENS_MAX_UNPACKED_BYTES", "100000")
    with pytest.raises(LimitError):
        contents(zip_bytes({str(number): b"" for number in range(100)}))


@pytest.mark.parametrize("kind", ["tar", "gz", "xz"])
def test_a_cut_archive_gives_its_whole_members_first(kind, tmp_path):
    data = PACKERS[kind]({**FILES, "noise": random.Random(0).randbytes(300_000)})
    (path := tmp_path / "cut").write_bytes(data[: len(data) // 2])
    names = []
    with pytest.raises(CutShort):
        for member in unpack(path, tmp_path):
            names.append(member.name)
    assert names == list(FILES)
