"""A table's first rows with a field for each column, and the options that say another choice of fields."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ledger.importers.options import ImportOptions

UNUSED = "unused"
HEADED_BY_PLAYERS = ("each_place", "each_score", "each_opponent")
# These fields take several columns: `--column finishers=3..6` or `--column unused=Referee,Notes`.
LIST_FIELDS = ("finishers", "each_set", *HEADED_BY_PLAYERS, UNUSED)
# The fields that are offered for a column, in groups. `--column` takes some rarer ones too.
GAME_CHOICES = {
    "The game": {
        "date": "Date",
        "time": "Time of day",
        "round": "Round",
        "id": "Game's id",
        "context": "Surface, map or mode",
        "neutral": "On neutral ground",
        "rated": "Rated or not",
        "weight": "Weight",
        "margin": "First side's lead",
        "clock": "Time control",
    },
    "Two sides": {
        "player1": "First side",
        "player1_partner": "First side's partner",
        "player2": "Second side",
        "player2_partner": "Second side's partner",
        "score1": "First side's score",
        "score2": "Second side's score",
        "result": "Result (3-1, W, draw)",
        "each_set": "One set's score",
    },
    "Winner and loser": {
        "winner": "Winner",
        "winner_partner": "Winner's partner",
        "loser": "Loser",
        "loser_partner": "Loser's partner",
        "winner_score": "Winner's score",
        "loser_score": "Loser's score",
        "draw": "Drawn or not",
    },
    "A row for each player": {
        "game": "Which game",
        "player": "Player",
        "team": "Team",
        "score": "Score",
        "place": "Place",
        "opponent": "Opponent",
        "opponent_score": "Opponent's score",
        "surname": "Player's surname",
        "player_partner": "Player's partner",
        "opponent_partner": "Opponent's partner",
        "side": "Colour, or home or away",
    },
    "Many players in a row": {
        "finishers": "Next to finish",
        "player3": "Third player",
        "score3": "Third player's score",
        "player4": "Fourth player",
        "score4": "Fourth player's score",
        "place1": "First side's place",
        "place2": "Second side's place",
        "place3": "Third player's place",
        "place4": "Fourth player's place",
    },
    "A column for each player": {
        "each_place": "This player's place",
        "each_score": "This player's score",
        "each_opponent": "Result against this player",
    },
}
OPENING_CHOICES = {
    "Starting ratings": {
        name: name.capitalize()
        for name in ("player", "rating", "date", "deviation", "volatility", "games", "peak", "category")
    }
}


def base_of(field: str) -> str:
    """While a table is read, each column of a field that has several is a field of its own, such as `finishers.3`."""
    return field.partition(".")[0]


def listed_as(field: str, indices: Iterable[int]) -> dict[str, int]:
    return {f"{field}.{index}": index for index in indices}


def listing(labels: Sequence[str], indices: Iterable[int]) -> str:
    """As `Ada,Ben`, or `Ada..Eli` for more than three that stand together."""
    own = sorted(indices)
    if len(own) > 3 and own[-1] - own[0] == len(own) - 1:
        return f"{labels[own[0]]}..{labels[own[-1]]}"
    return ",".join(labels[index] for index in own)


@dataclass(frozen=True, slots=True)
class TableView:
    labels: list[str]  # what `--column` takes for each column
    fields: list[str]  # what each is read as, or "" if it is not used
    dismissed: list[int] = field(default_factory=list)  # the columns that the user has called unused
    is_guess: bool = False  # the fields hold only once they are said
    headers: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    example: str = ""  # one of its games in words, if these fields give one

    def choices(self, options: ImportOptions) -> dict[str, dict[str, str]]:
        groups = OPENING_CHOICES if options.openings else GAME_CHOICES
        offered = {name for group in groups.values() for name in group}
        rare = {name: name.replace("_", " ").capitalize() for name in self.fields if name and name not in offered}
        return groups | ({"Other": rare} if rare else {})

    def columns(self, fields: Sequence[str]) -> dict[str, str]:
        """The `--column` values that give the columns these fields."""
        indices: dict[str, list[int]] = {}
        for index, name in enumerate(fields):
            indices.setdefault(name, []).append(index)
        indices.pop("", None)
        return {
            name: listing(self.labels, own) if name in LIST_FIELDS else self.labels[own[-1]]
            for name, own in indices.items()
        }

    def choose(self, fields: Sequence[str], options: ImportOptions) -> ImportOptions:
        """The options under which each column is read as the field that is given for it."""
        changed = [index for index, name in enumerate(fields) if name != self.fields[index]]
        moved = {fields[index] for index in changed}.difference(LIST_FIELDS)  # and so have left their old columns
        fields = [name if index in changed or name not in moved else "" for index, name in enumerate(fields)]
        touched = {name for index in changed for name in (fields[index], self.fields[index]) if name}
        wanted = dict.fromkeys(sorted(touched), "") | self.columns(fields)
        said = {name: value for name, value in wanted.items() if name in touched or self.is_guess}
        columns = {name: value for name, value in options.columns.items() if name != UNUSED} | said
        if unused := [index for index in {*self.dismissed, *changed} if not fields[index]]:
            columns[UNUSED] = listing(self.labels, unused)
        if changed:  # these answers were about other columns
            options = replace(options, flag_means=None, score_order=None, zero_place=None, uneven_sides=False)
        return replace(options, columns=columns, choose_columns=False, joined_names=options.joined_names or "auto")
