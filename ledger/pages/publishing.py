"""The public pages as a static site: the console's own handlers and templates, with files in place of requests."""

import os
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from ledger.audience import frozen_for_the_public
from ledger.pages import folder
from ledger.pages.site import Site, SiteFile
from ledger.reader import Reader
from projections.errors import NotFound, Unavailable

_ATTEMPTS = 3


@dataclass(slots=True)
class Published:
    as_of: datetime | None
    position: int  # of the log, which every page shows
    pages: int
    players: int
    removed: int  # files of an earlier site


class _Outdated(Exception):
    """Someone was renamed or erased while the pages were being made."""


def into_folder(ledger: Reader, into: str | os.PathLike[str]) -> Published:
    return _published(ledger, lambda files: folder.replace_site(Path(into), files))


def into_zip(ledger: Reader, archive: IO[bytes]) -> Published:
    def write(files: Iterable[SiteFile]) -> int:
        archive.seek(0)
        archive.truncate()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
            for file in files:
                zipped.writestr(file.path, folder.marked(file))
        return 0

    return _published(ledger, write)


def _published(ledger: Reader, write: Callable[[Iterable[SiteFile]], int]) -> Published:
    """Ratings are pinned to one position. Names have none, so a change of one means a new start."""
    for _ in range(_ATTEMPTS):
        public, snapshot = frozen_for_the_public(ledger)
        site = Site(public, ledger.snapshots.progress)
        try:
            removed = write(_with_names_unchanged(site.files(), ledger, snapshot.state.position))
        except _Outdated:
            continue
        return Published(snapshot.as_of, snapshot.state.position, site.page_count, len(site.players), removed)
    raise Unavailable("players were being renamed or erased all the while; try again")


def _with_names_unchanged(files: Iterable[SiteFile], ledger: Reader, position: int) -> Iterable[SiteFile]:
    def check() -> None:
        if ledger.log(after=position, types=("rename", "erase"), limit=1).rows:
            raise _Outdated

    try:
        yield from files
    except NotFound:
        check()
        raise
    check()
