"""What an import did, or in a dry run would do."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ledger.admission.outliers import Outlier, outliers_in_words
from ledger.queries.analysis.choosing import Choice
from projections.errors import Problem
from projections.views.wording import counted


@dataclass(frozen=True, slots=True)
class FileSummary:
    name: str
    rows: int
    first: datetime | None
    last: datetime | None
    understood: dict[str, str]  # the layout, and each field's column
    sample: list[dict[str, Any]]  # its first few rows as events, each with its `line`
    example: str = ""  # one of its games, in words
    notes: dict[str, int] = field(default_factory=dict)  # what deserves a look, and in how many games


@dataclass(slots=True, kw_only=True)
class ImportSummary:
    appended: int = 0  # games, openings, voids and unvoids
    duplicates: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    position: int = 0
    pool: str
    system: str
    created_pool: bool = False
    contexts: list[str] = field(default_factory=list)  # those that the new pool lists
    choice: Choice | None = None  # of the system `auto`
    worth_tuning: bool = False  # the pool now has many games, and still has the default rules
    first_side_score: float | None = None  # its mean in the games that were added, if that is far from even
    dry_run: bool = False
    files: list[FileSummary] = field(default_factory=list)
    invalid: list[Problem] = field(default_factory=list)  # the first few rows that `skip_invalid` left out

    replaced: int = 0
    voided: int = 0
    restored: int = 0  # games that had been taken back
    kept_missing: int = 0  # recorded rows that their table no longer has, and that stand
    void_duplicates: int = 0
    rematches: int = 0  # new rows with the players and time of a game that came from elsewhere
    shared: int = 0  # duplicates of games from another source
    unfilled: dict[str, int] = field(default_factory=dict)  # duplicates whose rows say more, by what they add
    unrated: int = 0
    partial_dates: int = 0
    default_category: int = 0
    unlisted_context: int = 0  # games in a context that the pool could list, and does not
    before_opening: int = 0
    new_players: int = 0
    outliers: list[Outlier] = field(default_factory=list)
    joined: list[tuple[str, str]] = field(default_factory=list)  # (a new spelling, the name that it was merged into)
    look_alikes: list[tuple[str, str]] = field(default_factory=list)  # (a new name, the name that it resembles)

    def why_tune(self) -> str:
        """The start of the sentence that offers it."""
        uneven = (
            f"The first side scored {self.first_side_score:.0%}, and the"
            if self.first_side_score is not None
            else "The"
        )
        return f"{uneven} pool has the default rules"

    def remarks(self) -> Iterator[str]:
        """What deserves a look, in words."""
        if self.choice:
            if self.created_pool:
                yield f"Chose {self.choice.rules}{'' if self.choice.is_better else ', the usual default'}."
            yield self.choice.reason
        for file in self.files:
            if remembered := file.understood.get("remembered"):
                yield f"Remembered from an earlier file: {remembered}. --forget-reading sets that aside."
            if flags := file.understood.get("flags"):
                yield f"The flag {flags}."
        for problem in self.invalid:
            yield f"Left out: {problem}"
        yield from outliers_in_words(self.outliers)
        if self.contexts:
            yield f"The new pool has a rating for each context: {', '.join(self.contexts)}."
        counts = {
            "In a context that the pool does not rate by (`rerate --context` lists them)": self.unlisted_context,
            "Stored unrated, as casual, a variant or against a computer": self.unrated,
            "With a partial date, taken as the start of that year or month": self.partial_dates,
            "With no time control, taken as classical (--category says otherwise)": self.default_category,
            "Older than a player's opening, so that player's rating does not move": self.before_opening,
            "Duplicates that stay void (`unvoid` restores them)": self.void_duplicates,
            "Taken as games that the pool already has": self.shared,
            "Recorded earlier and no longer in the file, but left standing": self.kept_missing,
            "Added beside a game of the same players and time (if it is that game, `void` one)": self.rematches,
        }
        for what, count in self.unfilled.items():
            counts[f"Recorded without the {what} that the file gives, which --amend fills in"] = count
        notes = sum((Counter(file.notes) for file in self.files), Counter[str]())
        for remark, count in (dict(notes) | counts).items():
            if count:
                yield f"{remark}: {counted(count, 'game')}."
