"""Who may read the files that a ledger makes. They name people, so by default it is their owner alone."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

PRIVATE = 0o600


def create_private(path: Path) -> None:
    """An empty file, unless there is one. Never for a database in use: closing it would drop this process's locks."""
    path.touch(PRIVATE)


def keep_mode(new: Path, old: Path) -> None:
    """A file that replaces another stays open to those whom its owner had let in. Any other is private."""
    with suppress(PermissionError):  # some disks have no modes
        new.chmod(stat.S_IMODE(old.stat().st_mode) if old.exists() else PRIVATE)


def make_private(descriptor: int) -> None:
    """For standard output, if the shell has just made a file of it."""
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode) and not status.st_size:
        with suppress(OSError):  # the file is another user's, or its disk has no modes
            os.fchmod(descriptor, PRIVATE)


class FileAccess(NamedTuple):
    """The owner, group and mode for new files. With them, what `sudo` writes stays usable by the ledger's own user."""

    owner: int
    group: int
    mode: int

    @staticmethod
    def like(file: Path) -> "FileAccess":
        status = file.stat()
        return FileAccess(status.st_uid, status.st_gid, status.st_mode & 0o666 | PRIVATE)

    @staticmethod
    def private_in(folder: Path) -> "FileAccess":
        """For whoever owns the folder, or else the nearest one above it that exists."""
        return FileAccess.like(next(each for each in (folder, *folder.parents) if each.exists()))._replace(mode=PRIVATE)

    def apply(self, descriptor: int) -> None:
        with suppress(OSError):  # only root may give a file away, and some disks have no owners or modes
            os.fchown(descriptor, self.owner if os.geteuid() == 0 else -1, self.group)
        mode = self.mode if os.fstat(descriptor).st_gid == self.group else self.mode & ~stat.S_IRWXG
        with suppress(OSError):
            os.fchmod(descriptor, mode)

    def make_folder(self, folder: Path) -> None:
        """With those above it, unless it exists. Whoever may read the files may enter it."""
        if folder.is_dir():
            return
        self.make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            self._replace(mode=self.mode | (self.mode & 0o444) >> 2).apply(descriptor)
        finally:
            os.close(descriptor)
