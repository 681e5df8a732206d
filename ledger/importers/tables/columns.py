"""A table's columns as they are in the file, before anything is known of what they mean."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ledger.importers.files.names import simplified
from ledger.importers.files.rows import SAMPLE
from ledger.text import folded


@dataclass(frozen=True, eq=False)
class FileColumn:
    index: int
    header: str
    label: str  # what `--column` takes for it: its header if that is clear, and otherwise its number
    untrimmed: pl.Series

    @property
    def title(self) -> str:
        return self.header or f"column {self.index + 1}"

    @cached_property
    def head(self) -> list[str]:
        """Its first cells, blank ones too."""
        return [(cell or "").strip() for cell in self.untrimmed.head(SAMPLE).to_list()]

    @cached_property
    def sample(self) -> list[str]:
        return list(filter(None, self.head))

    @cached_property
    def spellings(self) -> Counter[str]:
        """Of its sample, without case, accents and spacing."""
        return Counter(map(folded, self.sample))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Of its header. `P1Score` has p, 1 and score."""
        parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.header[:100].replace("'s", ""))
        return tuple(map(folded, re.findall(r"[^\W\d_]+|\d+", parted)))

    def has_word(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in self.words)


def columns_of(header: Sequence[str], body: pl.DataFrame) -> list[FileColumn]:
    counts = Counter(map(simplified, header))
    columns = []
    for index, text in enumerate(header):
        is_unique = counts[simplified(text)] == 1 and re.search(r"[^\W\d]", text)
        fits_in_a_list = not re.search(r",|\.\.|\.$", text) and text.isprintable() and len(text) <= 100
        columns.append(
            FileColumn(index, text, text if is_unique and fits_in_a_list else str(index + 1), body[str(index)])
        )
    return columns
