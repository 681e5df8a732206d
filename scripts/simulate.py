"""Simulated seasons of chess or of team games, for the demo, the benchmark and the tests. The seed fixes everything.

python -m scripts.simulate season.csv --games 100000 --players 2000 --cheaters 3
python -m scripts.simulate arena.csv --games 5000 --players 200 --cheaters 1 --team-size 5
python -m scripts.simulate ladder.csv --games 60000 --players 1200 --matched
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scripts.matched_season import Case, Ladder, MatchedSeason

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

CLOCKS = ((60, 0), (120, 1), (180, 2), (300, 0), (600, 0), (900, 10), (1800, 20))
CLOCK_SHARES = (0.15, 0.10, 0.20, 0.30, 0.15, 0.07, 0.03)
FIRST_MOVE = 35  # White's edge, in rating points
DRAWS = 0.10  # the share of draws between equals
ENGINE = 2900  # the strength of a cheater's engine
RIVAL_SHARE = 0.25  # one honest player in ten starts this share of their games against the same rival
DAY = 86_400_000  # milliseconds
WINNING_SCORE = 13  # in a team game
CHUNK = 100_000


@dataclass(frozen=True)
class Season:
    """Games as columns, in order of time. `white`, `black` and `skill` go by a player's index in `names`."""

    names: list[str]
    skill: Floats
    time: Ints  # milliseconds since 1970, all distinct
    white: Ints
    black: Ints
    score: Floats  # White's
    clock: Ints  # an index into CLOCKS
    cheaters: list[str]
    boosters: list[str]
    feeders: list[str]  # feeders[i] loses on purpose to boosters[i]
    sandbaggers: list[str]

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def _names(self) -> pl.Series:
        return pl.Series(self.names)

    def frame(self, start: int = 0, stop: int | None = None) -> pl.DataFrame:
        """The games from `start` to `stop`, as the text of the CSV."""
        rows = slice(start, stop)
        names = self._names
        time = pl.Series(self.time[rows]).cast(pl.Datetime("ms"))
        return pl.DataFrame(
            {
                "id": "g" + pl.Series(np.arange(start, start + len(time)) + 1).cast(pl.String),
                "time": time.dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
                "white": names.gather(self.white[rows]),
                "black": names.gather(self.black[rows]),
                "result": pl.Series(["0-1", "1/2-1/2", "1-0"]).gather((2 * self.score[rows]).astype(np.int64)),
                "time_control": pl.Series([f"{base}+{more}" for base, more in CLOCKS]).gather(self.clock[rows]),
            }
        )

    def write_csv(self, path: str | Path) -> None:
        with Path(path).open("wb") as file:
            for start in range(0, len(self), CHUNK):
                self.frame(start, start + CHUNK).write_csv(file, include_header=start == 0)

    def events(self, pool: str) -> Iterator[dict[str, Any]]:
        """The `game` events, as `Ledger.append` takes them. The pool's own event is the caller's."""
        for start in range(0, len(self), CHUNK):
            rows = slice(start, start + CHUNK)
            texts = self.frame(start, start + CHUNK).select("id", "time", "white", "black").iter_rows()
            for (id, at, white, black), score, clock in zip(
                texts, self.score[rows].tolist(), self.clock[rows].tolist(), strict=True
            ):
                yield {
                    "type": "game",
                    "id": id,
                    "pool": pool,
                    "at": at,
                    "clock": {"base": CLOCKS[clock][0], "increment": CLOCKS[clock][1]},
                    "players": [{"id": white, "score": score}, {"id": black, "score": 1 - score}],
                }


def simulate(
    games: int,
    players: int,
    *,
    seed: int = 1,
    days: int = 365,
    start: date | str = "2024-01-01",
    cheaters: int = 0,
    boosters: int = 0,
    sandbaggers: int = 0,
    honest_for: tuple[float, float] = (0.2, 0.6),
) -> Season:
    """A season in which honest players have a hidden skill that drifts, and the planted ones misbehave.

    A cheater plays from the first day, is `honest_for` a share of the season, then uses an engine in nine games of ten.
    A booster's feeder throws 10 to 40 games to them. A sandbagger throws 8 to 30 games in a row, up to three times.
    """
    planted = cheaters + 2 * boosters + sandbaggers
    if players < planted + 2 or games < max(cheaters, 1) or games > days * DAY:
        raise ValueError(f"{games:,} games of {players:,} players in {days} days can't hold this season")
    random = np.random.default_rng(seed)
    skill = random.normal(1500, 250, players)
    drift = random.normal(0, 60, players)  # over the whole season
    activity = random.lognormal(0, 1.2, players)
    chosen = random.permutation(players)[:planted]
    activity[chosen] = np.quantile(activity, random.uniform(0.75, 0.97, planted))
    cheating, boosting, feeding, sandbagging = np.split(chosen, np.cumsum([cheaters, boosters, boosters]))

    white, black = _pair(random, games, skill, activity)
    white[:cheaters] = cheating
    black = np.where(white == black, (black + 1) % players, black)
    elapsed = np.sort(random.integers(0, days * DAY - games + 1, games)) + np.arange(games)
    elapsed[:cheaters] = np.arange(cheaters)
    progress = elapsed / (days * DAY)

    engine_from = np.full(players, np.inf)
    engine_from[cheating] = random.uniform(*honest_for, cheaters)

    def strength(player: Ints) -> Floats:
        assisted = (progress >= engine_from[player]) & (random.random(games) < 0.9)
        return np.where(assisted, ENGINE, skill[player] + drift[player] * progress)

    score = _play(random, strength(white) + FIRST_MOVE - strength(black))
    for sandbagger in sandbagging:
        _sandbag(random, sandbagger, white, black, score)
    for booster, feeder in zip(boosting, feeding, strict=True):
        _boost(random, booster, feeder, white, black, score, keep=cheaters)

    names = _names(players)
    time = elapsed + np.datetime64(start, "ms").astype(np.int64)
    clock = random.choice(len(CLOCKS), games, p=CLOCK_SHARES)
    lists = ([names[player] for player in group] for group in (cheating, boosting, feeding, sandbagging))
    return Season(names, skill, time, white, black, score, clock, *lists)


def _pair(random: np.random.Generator, games: int, skill: Floats, activity: Floats) -> tuple[Ints, Ints]:
    """Players hold tickets by their activity, laid out by skill. A game joins two tickets that lie near each other."""
    by_skill = np.argsort(skill)
    tickets = np.repeat(by_skill, np.ceil(activity[by_skill] * 20).astype(np.int64))
    last = len(tickets) - 1
    place = random.integers(0, len(tickets), games)
    near = np.abs(place + (random.normal(0, 0.2, games) * last).astype(np.int64))
    one, other = tickets[place], tickets[np.abs(last - np.abs(last - near))]  # reflected at both ends

    rival = np.empty_like(by_skill)
    rival[by_skill] = by_skill[np.clip(np.arange(len(skill)) + random.integers(1, 20, len(skill)), 0, len(skill) - 1)]
    share = np.where(random.random(len(skill)) < 0.1, RIVAL_SHARE, 0)
    other = np.where(random.random(games) < share[one], rival[one], other)
    swap = random.random(games) < 0.5
    return np.where(swap, other, one), np.where(swap, one, other)


def _play(random: np.random.Generator, gap: Floats) -> Floats:
    """Scores whose mean is Elo's expected score, with most draws between equals."""
    expected = 1 / (1 + 10 ** (-gap / 400))
    half_draw = 2 * DRAWS * expected * (1 - expected)
    luck = random.random(len(gap))
    return np.where(luck < expected - half_draw, 1.0, np.where(luck < expected + half_draw, 0.5, 0.0))


def _sandbag(random: np.random.Generator, player: int, white: Ints, black: Ints, score: Floats) -> None:
    own = np.flatnonzero((white == player) | (black == player))
    for _ in range(random.integers(1, 4)):
        first = int(random.uniform(0.3, 0.9) * len(own))
        thrown = own[first : first + random.integers(8, 31)]
        score[thrown] = black[thrown] == player


def _boost(
    random: np.random.Generator, booster: int, feeder: int, white: Ints, black: Ints, score: Floats, keep: int
) -> None:
    """Turn some of the booster's later games, but none of the season's first `keep`, into wins over the feeder."""
    own = np.flatnonzero((white == booster) | (black == booster))
    later = own[len(own) // 3 :]
    thrown = random.permutation(later[later >= keep])[: random.integers(10, 41)]
    as_white = white[thrown] == booster
    white[thrown], black[thrown] = np.where(as_white, booster, feeder), np.where(as_white, feeder, booster)
    score[thrown] = as_white


@dataclass(frozen=True)
class TeamSeason:
    """Games of red against blue, in order of time."""

    names: list[str]
    skill: Floats
    time: Ints  # milliseconds since 1970, all distinct
    seats: Ints  # by game, side and seat, a player's index in `names`
    scores: Ints  # by game and side
    cheaters: list[str]
    cases: Sequence[Case] = ()  # what is planted in a season that is matched by rating

    def __len__(self) -> int:
        return len(self.time)

    def _games(self) -> Iterator[tuple[str, str, list[list[str]], list[int]]]:
        times = np.datetime_as_string(self.time.astype("datetime64[ms]"), timezone="UTC").tolist()
        for number, at in enumerate(times):
            sides = [[self.names[player] for player in side] for side in self.seats[number].tolist()]
            yield f"m{number + 1}", at, sides, self.scores[number].tolist()

    def write_csv(self, path: str | Path) -> None:
        rows = [(id, at, *map(" & ".join, sides), *scores) for id, at, sides, scores in self._games()]
        pl.DataFrame(rows, ["id", "time", "team1", "team2", "score1", "score2"], orient="row").write_csv(path)

    def events(self, pool: str) -> Iterator[dict[str, Any]]:
        """The `game` events, as `Ledger.append` takes them. The pool's own event is the caller's."""
        for id, at, sides, scores in self._games():
            seats = []
            for team, side, score in zip(("red", "blue"), sides, scores, strict=True):
                seats += [{"id": name, "team": team if len(side) > 1 else None, "score": score} for name in side]
            yield {"type": "game", "id": id, "pool": pool, "at": at, "players": seats}


def simulate_teams(
    games: int,
    players: int,
    *,
    team_size: int = 5,
    seed: int = 1,
    days: int = 365,
    start: date | str = "2024-01-01",
    cheaters: int = 0,
) -> TeamSeason:
    """Teams are drawn at random for each game, and are as strong as their mean. The better one on the day wins, by
    more the better it was. A cheater is honest for the first third of the games, and then as strong as an engine."""
    if players < max(2 * team_size, cheaters) or team_size < 1 or games > days * DAY:
        raise ValueError(f"{games:,} games of {players:,} players in {days} days can't hold this season")
    random = np.random.default_rng(seed)
    skill, cheating = random.normal(1500, 250, players), random.permutation(players)[:cheaters]
    drawn = [random.choice(players, (2, team_size), replace=False) for _ in range(games)]
    seats = np.array(drawn, np.int64).reshape(games, 2, team_size)
    assisted = np.isin(seats, cheating) & (np.arange(games) >= games // 3)[:, None, None]
    on_the_day = (np.where(assisted, ENGINE, skill[seats]) + random.normal(0, 250, seats.shape)).mean(axis=2)
    behind = on_the_day.max(axis=1, keepdims=True) - on_the_day
    scores = np.maximum(WINNING_SCORE - np.ceil(behind / 40), 0).astype(np.int64)
    elapsed = np.sort(random.integers(0, days * DAY - games + 1, games)) + np.arange(games)
    names = _names(players)
    time = elapsed + np.datetime64(start, "ms").astype(np.int64)
    return TeamSeason(names, skill, time, seats, scores, [names[player] for player in cheating])


def simulate_matched(
    games: int,
    players: int,
    *,
    team_size: int = 1,
    seed: int = 1,
    days: int = 365,
    start: date | str = "2024-01-01",
    ladder: Ladder | None = None,
) -> TeamSeason:
    """Players who are matched by rating, with every kind of misconduct planted: see scripts/matched_season.py."""
    season = MatchedSeason(players, team_size, seed, ladder or Ladder())
    seats, winners = season.play(games)
    time = np.arange(len(seats)) * (days * DAY // games) + np.datetime64(start, "ms").astype(np.int64)
    scores = np.column_stack([1 - winners, winners])
    return TeamSeason(_names(players), 1500 + season.strength, time, seats, scores, [], season.cases)


def _names(players: int) -> list[str]:
    return [f"sim-{number:0{len(str(players))}}" for number in range(1, players + 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a simulated season as CSV.")
    parser.add_argument("path")
    counts = {"games": 100_000, "players": 2_000, "seed": 1, "days": 365, "cheaters": 0, "boosters": 0}
    for name, default in {**counts, "sandbaggers": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    parser.add_argument("--team-size", type=int, help="team games, in place of chess")
    parser.add_argument("--matched", action="store_true", help="match by rating, and plant every kind of misconduct")
    options = vars(parser.parse_args())
    path, team_size, is_matched = options.pop("path"), options.pop("team_size"), options.pop("matched")
    if (team_size or is_matched) and (options.pop("boosters") or options.pop("sandbaggers")):
        parser.error("only chess has boosters and sandbaggers")
    if is_matched and options.pop("cheaters"):
        parser.error("a matched season plants its own cheaters")
    season: Season | TeamSeason
    if is_matched:
        season = simulate_matched(**options, team_size=team_size or 1)
    else:
        season = simulate_teams(**options, team_size=team_size) if team_size else simulate(**options)
    season.write_csv(path)
    print(f"Wrote {len(season):,} simulated games to {path}.")
    for group in ("cheaters", "boosters", "feeders", "sandbaggers"):
        if planted := getattr(season, group, None):
            print(f"Planted {group}: {', '.join(planted)}")
    for kind, player, accomplices in getattr(season, "cases", ()):
        print(f"Planted {kind}: {', '.join(season.names[each] for each in (player, *accomplices))}")


if __name__ == "__main__":
    main()
