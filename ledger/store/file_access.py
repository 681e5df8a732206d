"""Who may read the files that a ledger makes. They name people, so by default it is their owner alone."""

import os
import stat
from contextlib import suppress
from pathlib import Path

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
