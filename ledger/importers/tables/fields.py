"""The fields of a table, each with the headers that name it: the likeliest first, as `simplified` leaves them."""

from collections.abc import Sequence
from itertools import product

from ledger.importers.files.fields import SEAT_DETAILS
from ledger.importers.table_view import LIST_FIELDS, UNUSED
from projections.events import plain_fields
from projections.systems.csr import CATEGORIES

MAX_SEATS = 8  # side by side in one row; a table with a row for each seat has no such limit
MAX_MEMBERS = 11  # of a team, likewise
LETTERS = "abcdefghijk"


def words(text: str) -> list[str]:
    return text.split()


def spellings(forms: str, sides: Sequence[str]) -> list[str]:
    return [form.format(side) for form, side in product(words(forms), sides)]


def numbered(seat: int) -> list[str]:
    marks = [str(seat), LETTERS[seat - 1], *["one", "two"][seat - 1 : seat]]
    return [word + mark for word, mark in product(words("player team p name side model fighter pair"), marks)]


SIDE_WORDS = {
    "player1": [*words("white home first"), *numbered(1), *words("homeneutral red left rfighter")],
    "player2": [
        *words("black away visitor visiting second"),
        *numbered(2),
        *words("visitorneutral blue right bfighter"),
    ],
    **{f"player{seat}": numbered(seat) for seat in range(3, MAX_SEATS + 1)},
    "winner": words("winner winning winners winnertie"),
    "loser": words("loser losing losers losertie"),
    "opponent": words("opponent opponents"),
}
SHORT_SIDES = {"player1": ["t1", "a"], "player2": ["t2", "b"], "winner": ["w"], "loser": ["l"], "opponent": ["opp"]}
ROLES = {1: words("offense offence attack"), 2: words("defense defence")}


def members(side: str, number: int, *, bare: bool) -> list[str]:
    """A team's columns: `w_player2` and `red_defense`, or, `bare`, `red2` and `Player 1b`."""
    if side not in SHORT_SIDES:
        return []
    if bare:
        stems = [word + (LETTERS[number - 1] if word[-1].isdigit() else str(number)) for word in SIDE_WORDS[side]]
    else:
        marks = [f"player{number}", f"p{number}", f"player{LETTERS[number - 1]}", *ROLES.get(number, [])]
        stems = [word + mark for word, mark in product(SIDE_WORDS[side] + SHORT_SIDES[side], marks)]
    return spellings("{} {}name {}id", stems)


def first_members(side: str, *, bare: bool = False) -> list[str]:
    return members(side, 1, bare=True) + ([] if bare else members(side, 1, bare=False))


def partners_of(side: str) -> list[str]:
    return [f"{side}_partner", *(f"{side}_partner{number}" for number in range(2, MAX_MEMBERS))]


def name_fields(side: str) -> dict[str, list[str]]:
    forms = "{} {}name {}player player{} {}team team{} {}username {}id {}playerid {}fighter"
    fields = {side: members(side, 1, bare=False) + spellings(forms, SIDE_WORDS[side]) + members(side, 1, bare=True)}
    if side in SHORT_SIDES:
        for number, field in enumerate(partners_of(side), 2):
            fields[field] = members(side, number, bare=False) + members(side, number, bare=True)
        marks = {"player1": ["1", "a"], "player2": ["2", "b"]}.get(side, [])
        forms = "{}partner partner{} {}teammate teammate{} {}partnername partner{}name"
        fields[f"{side}_partner"] += spellings(forms, SIDE_WORDS[side] + marks)
    return fields


def scores(*sides: str) -> list[str]:
    forms = ("{0}{1}", "{1}{0}", "{0}team{1}", "{0}player{1}")
    kinds = words("score goals points pts result")
    return [form.format(side, kind) for kind, form, side in product(kinds, forms, sides)]


def seat_fields(seat: int, *more_scores: str) -> dict[str, list[str]]:
    sides = [*SIDE_WORDS[f"player{seat}"], str(seat), LETTERS[seat - 1]]
    return name_fields(f"player{seat}") | {
        f"score{seat}": [*scores(*sides), *more_scores],
        f"place{seat}": spellings("{}place place{}", sides),
    }


PLAYER = words("player playername name username playerid user driver runner athlete rider horse team competitor")
PLAYER += words("teamname drivername driverid golfer")
CATEGORY = words("category speed timeclass perf")
GAME_FIELDS = {name: [name] for name in SEAT_DETAILS}  # first, since `left` is also a word for a side
GAME_FIELDS |= seat_fields(1, "fthg", "hg", "winnermodela") | seat_fields(2, "ftag", "ag", "winnermodelb")
for later_seat in range(3, MAX_SEATS + 1):
    GAME_FIELDS |= seat_fields(later_seat)
GAME_FIELDS |= name_fields("winner") | name_fields("loser") | name_fields("opponent")
GAME_FIELDS["winner"] += words("wonby won win iswinner wteamid")
GAME_FIELDS["loser"] += ["lteamid"]
GAME_FIELDS["opponent"] += words("opp versus")
GAME_FIELDS |= {
    "winner_score": scores("winner", "winning", "w"),
    "loser_score": scores("loser", "losing", "l"),
    "draw": words("draw isdraw drawn tie tied"),
    "player": [*PLAYER, "owner"],
    "player_partner": words("partner teammate partnername"),
    "surname": [],  # only by --column, since it changes who the players are
    "opponent_score": scores("opponent", "opp") + words("ga goalsagainst pointsagainst against"),
    "result": words("result outcome res ftr gameresult ergebnis wl"),
    "score": words("score finalscore ft playerscore gf goalsfor pointsfor for teamscore points pts goals sets g"),
    "place": words("place finishposition finishingposition positionorder rank position finish placement pos placing"),
    "side": words("color colour side seat homeaway ha venue"),
    "team": words("team pair teamname teamid"),
    "share": ["share"],
    "id": words("gameid matchid playid id gameurl url link"),
    "game": words("game match gameno matchno gamenumber matchnumber race raceid")
    + words("bout fight fixture matchup gamename racename grandprix heat event track circuit"),
    "date": words("date utcdate gamedate matchdate dateplayed playedat playedon played datetime at timestamp")
    + words("createdat startdate tourneydate when datum fecha starttime endtime tstamp eventdate racedate gameday"),
    "time": words("time utctime starttime kickoff finishtime"),
    "round": words("round rd rnd roundno"),
    "neutral": words("neutral neutralvenue neutralsite neutralground isneutral"),
    "rated": words("rated israted"),
    "context": words("context surface map mode mapname gamemode"),
    "margin": [],  # only by --column, since a Margin column usually has no sign
    "clock": words("timecontrol clock tc incrementcode base basetime clockbase minutes seconds"),
    "increment": words("increment inc clockincrement"),
    "category": CATEGORY,
}
GAME_FIELDS |= {field: [] for field in LIST_FIELDS if field != UNUSED}  # by --column, or by the table's shape
for declared in plain_fields():
    GAME_FIELDS.setdefault(declared.name, [declared.name.replace("_", "")])
# The fields that all the seats of a game have in common.
OF_THE_GAME = ("id", "date", "time", "round", "rated", "clock", "increment", *(each.name for each in plain_fields()))
OPENING_FIELDS = {
    "player": [*PLAYER, "id"],
    "rating": words("rating elo currentrating elorating glicko"),
    "deviation": words("deviation rd ratingdeviation"),
    "volatility": words("volatility vol"),
    "games": words("games gamesplayed played matches"),
    "peak": words("peak peakrating highest"),
    "date": words("date asof ratingdate at"),
    "category": CATEGORY,
    **{str(category): [category, f"{category}rating"] for category in CATEGORIES},
}
