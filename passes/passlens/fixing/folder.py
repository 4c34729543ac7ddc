"""Writing the folder, so that an error or Ctrl-C leaves it as it was."""

import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from passlens.errors import UsageError
from passlens.fixing.command import MODEL, SCRIPT


def check_folder(folder: Path, model: Path | None) -> None:
    """Refuse a folder in which a model would be lost. Ask before the long work."""
    target = folder / MODEL
    with _errors_naming(folder):
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"cannot write into {folder}: it is a file, not a folder")
        if target.exists() and model and target.samefile(model):
            raise UsageError(f"{target} is the input model; choose another folder")
        if target.exists() and not (folder / SCRIPT).exists():
            raise UsageError(f"{target} is not from an earlier fix; choose another folder")


@contextmanager
def draft_of(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. Its files go to `folder` once the block has ended well."""
    with _errors_naming(folder):
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        draft = nearest / f".{secrets.token_hex(8)}.part"
        draft.mkdir()
        try:
            yield draft
            if folder.exists():
                _move(sorted(draft.iterdir()), folder)
            else:
                folder.parent.mkdir(parents=True, exist_ok=True)
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _move(files: Iterable[Path], folder: Path) -> None:
    for file in files:
        file.replace(folder / file.name)


@contextmanager
def _errors_naming(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write into {folder}: {error.strerror}") from None
