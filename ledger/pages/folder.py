"""Putting a site into a folder that may hold other things. Each of our files says in its first line that it is ours."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ledger.pages.site import FOLDERS, SiteFile
from projections.errors import Problem, Refused

_DRAFT = ".rating-ledger-draft"


def marked(file: SiteFile) -> bytes:
    return _mark(file.path) + file.content


def _mark(path: str) -> bytes:
    """It names the file, so that a copy which someone keeps under another name is theirs."""
    words = f"{path}: written by `rating-ledger publish`, which replaces or removes it"
    return (f"/* {words} */\n" if path.endswith(".css") else f"<!-- {words} -->\n").encode()


def _is_ours(folder: Path, path: str) -> bool:
    file = folder / path
    mark = _mark(path).rstrip()
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as opened:
        return opened.read(len(mark)) == mark


def replace_site(folder: Path, files: Iterable[SiteFile]) -> int:
    """Nothing changes until every file is ready. Returns how many of an earlier site's files it removed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _draft_in(folder) as draft:
            paths = []
            for file in files:
                _refuse_to_overwrite(folder, file.path)
                (draft / file.path).parent.mkdir(exist_ok=True)
                (draft / file.path).write_bytes(marked(file))
                paths.append(file.path)
            for path in paths:
                (folder / path).parent.mkdir(exist_ok=True)
                (draft / path).replace(folder / path)
            return _remove_all_but(folder, set(paths))
    except OSError as error:
        raise Refused(Problem(f"cannot write to {error.filename or folder}: {error.strerror}", "into")) from None


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """Under a lock, so that two runs take turns. The draft of a run that was killed is cleared by the next."""
    draft = folder / _DRAFT
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        os.close(descriptor)


def _refuse_to_overwrite(folder: Path, path: str) -> None:
    file = folder / path
    if os.path.lexists(file) and not _is_ours(folder, path):
        in_the_way = file
    elif os.path.lexists(file.parent) and not file.parent.is_dir():
        in_the_way = file.parent
    else:
        return
    raise Refused(Problem(f"{in_the_way} was not written by `publish`; move it, or choose another folder", "into"))


def _remove_all_but(folder: Path, kept: set[str]) -> int:
    removed = 0
    for name in FOLDERS:
        for file in list((folder / name).glob("*.*")):
            path = f"{name}/{file.name}"
            if path not in kept and path.isascii() and _is_ours(folder, path):
                file.unlink()
                removed += 1
    return removed
