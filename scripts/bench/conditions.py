"""What the time of an import is sensitive to: the same import, with one thing about the machine changed at a time."""

import ctypes
import os
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from statistics import median

from scripts.bench.rig import COMMAND, Rig, output, report, seconds

_ROUNDS = 3
_UNWRITTEN_GIGABYTES = 2
_PR_SET_THP_DISABLE = 41


@contextmanager
def _busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            yield
        finally:
            spinner.kill()


@contextmanager
def _no_huge_pages() -> Iterator[None]:
    """Child processes inherit the setting."""
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_THP_DISABLE, 1, 0, 0, 0)
    try:
        yield
    finally:
        prctl(_PR_SET_THP_DISABLE, 0, 0, 0, 0)


@contextmanager
def _unwritten_data(file: Path) -> Iterator[None]:
    with file.open("wb") as other:
        other.writelines([bytes(10**7)] * 100 * _UNWRITTEN_GIGABYTES)
    yield
    file.unlink()


@contextmanager
def _not_in_memory(table: Path) -> Iterator[None]:
    for path in (table, *filter(Path.is_file, Path(sysconfig.get_path("purelib")).rglob("*"))):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    yield


def conditions(rig: Rig) -> None:
    table, db = rig.season(rig.games)[1], rig.folder / "conditions.db"
    changes: dict[str, Callable[[], AbstractContextManager[None]]] = {
        "as it is": nullcontext,
        "with one core busy": _busy_core,
        "with no transparent huge pages": _no_huge_pages,
        f"while {_UNWRITTEN_GIGABYTES} GB wait to be written": partial(_unwritten_data, rig.folder / "other"),
        "with the file and the libraries not in memory": partial(_not_in_memory, table),
    }
    run = partial(output, *COMMAND, "import", table, "--pool", "p", "--system", "csr", "--db", db)
    times: dict[str, list[float]] = {name: [] for name in changes}
    for _ in range(_ROUNDS):
        for name, change in changes.items():
            os.sync()
            with change():
                times[name].append(seconds(run))
            db.unlink()
    for name, own in times.items():
        report(f"import {name}", ", ".join(f"{took:.1f} s" for took in own), median(own) / median(times["as it is"]))
