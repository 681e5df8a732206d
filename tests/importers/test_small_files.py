"""Small files that would cost much memory if they were laid out in full."""

import gzip
import io
import subprocess
import sys

import polars as pl
import pytest
import xlsxwriter
import zstandard

HEADER = b"date,winner,loser\n2026-03-14,Ana,Bo\n"
# The cap is on the address space, of which threads reserve far more than they use.
READER = """
import resource, sys
from datetime import UTC
from ledger import Refused
from ledger.importers.options import ImportOptions
from ledger.importers.reading import read_files

resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
for name in sys.argv[1:]:
    try:
        print(read_files([name], ImportOptions(), UTC, False, lambda *_: None)[0].rows.height, "game")
    except Refused as refusal:
        print(refusal)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def workbook(stray_cell):
    book = xlsxwriter.Workbook(buffer := io.BytesIO())
    sheet = book.add_worksheet()
    for number, line in enumerate(HEADER.decode().split()):
        sheet.write_row(number, 0, line.split(","))
    sheet.write(stray_cell, "x")
    book.close()
    return buffer.getvalue()


def parquet(cell, rows):
    pl.select(winner=pl.repeat(cell, rows)).write_parquet(buffer := io.BytesIO(), row_group_size=rows, statistics=False)
    return buffer.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="measures memory as Linux reports it")
def test_each_is_refused_or_read_cheaply(write):
    files = {
        "corner.xlsx": (workbook("XFD1048576"), "far outside the table"),
        "nearer.xlsx": (workbook("XFD6000"), "far outside the table"),
        "far.xlsx": (workbook("A200000"), "1 game"),
        "blank.csv.zst": (zstandard.compress(HEADER + b"\n" * 30_000_000), "unpacks to over 300 times"),
        "blank.pgn.gz": (gzip.compress(b"\n" * 30_000_000), "unpacks to over 300 times"),
        "fewer.csv.zst": (zstandard.compress(HEADER + b"\n" * 4_000_000), "1 game"),
        "wide.csv.zst": (zstandard.compress(b"," * 1500 + HEADER + b"x\n" * 1_000_000), "far fewer"),
        "long.parquet": (parquet("Ana", 5_000_000), "unpacks to over 300 times"),
        "fat.parquet": (parquet("x" * 100_000, 1_000), "unpacks to over 300 times"),
    }
    names = [write(name, content) for name, (content, _) in files.items()]
    *answers, peak_kib = subprocess.check_output([sys.executable, "-c", READER, *names], text=True).splitlines()
    for answer, (_, expected) in zip(answers, files.values(), strict=True):
        assert expected in answer
    assert int(peak_kib) < 600_000
