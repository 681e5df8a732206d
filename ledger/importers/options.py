"""What a caller can say about an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

AUTO = "auto"  # in place of a system: the one that forecasts the files best
InputFormat = Literal["pgn", "ndjson", "trf", "csv", "excel", "parquet"]
DateOrder = Literal["day-first", "month-first"]
ClockUnit = Literal["minutes", "seconds"]
ScoreOrder = Literal["home-first", "away-first", "player-first"]
ZeroPlace = Literal["first", "last"]
ZeroMeans = Literal["absent", "played"]
MirroredRows = Literal["one-game", "two-games"]
Overlap = Literal["same", "separate"]
JoinedNames = Literal["split", "list", "whole", "auto"]
FlagMeans = Literal["first", "second", "initials", "sides"]
NegativeScores = Literal["forfeit", "result"]
NilNil = Literal["draw", "unplayed", "last-unplayed"]
Seeds = Literal["drop", "keep"]
PlayerIds = Literal["use", "ignore"]
OddTeams = Literal["join", "apart"]


@dataclass(frozen=True, slots=True)
class Upload:
    """A file that is in memory, and so leaves no names on a disk."""

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


File = str | Path | Upload


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportOptions:
    """The options of the `import` command, under the same names. docs/importing.md explains each."""

    pool: str | None = None
    new_pool: bool = False
    system: str | None = None
    openings: bool = False
    reset: bool = False

    input_format: InputFormat | None = None
    encoding: str | None = None
    sheets: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    choose_columns: bool = False
    forget_reading: bool = False
    date: str | None = None
    fill_dates: bool = False
    date_order: DateOrder | None = None
    timezone: str | None = None
    category: str | None = None
    clock_unit: ClockUnit | None = None
    variant: str | None = None
    low_wins: bool = False
    score_order: ScoreOrder | None = None
    zero_place: ZeroPlace | None = None
    zero_means: ZeroMeans | None = None
    mirrored_rows: MirroredRows | None = None
    joined_names: JoinedNames | None = None
    flag_means: FlagMeans | None = None
    negative_scores: NegativeScores | None = None
    nil_nil: NilNil | None = None
    seeds: Seeds | None = None
    player_ids: PlayerIds | None = None
    odd_teams: OddTeams | None = None
    uneven_sides: bool = False
    exact_names: bool = False
    join_closed: bool = False

    dry_run: bool = False
    skip_invalid: bool = False
    source: str | None = None
    overlap: Overlap | None = None
    id_prefix: str = ""
    amend: bool = False
    keep_missing: bool = False
    keep_void: bool = False
