"""Random events, from so small a world that they keep running into one another. Many of them will be refused."""

import itertools
from datetime import UTC, datetime, timedelta

from projections.systems import SYSTEMS

MEMBERS, GUESTS = list("abcdef"), ["g1", "g2"]
VISITOR = "v"  # came with a limited key, and so is a guest in some pools only
FIRST_MOMENT = datetime(2024, 3, 29, 22, tzinfo=UTC)  # an hour before midnight in Warsaw, two days before summer time

# Values that make each rule bite within a few games. The first of each is given to half of the new pools.
_LISTING = {"min_games": [2, 0, 1], "active_days": [0, 1, 14]}
_GLICKO = {"provisional_above": [280, 110], "tau": [0.5, 1.2], "max_volatility": [0.1, 0.06]}
_GENERAL = {"retire_days": [1, 730], "protection": [0.5, 1, 0]}
_SIDES = _GENERAL | {"advantage": [60, 0], "outnumber": [80, 0]}
_BAYES = {"half_life": [10, 0], "drift": [4, 40], "margin_points": [0, 200], "learning": [200, 0], "revision": [2, 1]}
_BAYES |= {"context_deviation": [60, 150], "weight_power": [0, 1]}
PARAMS = {
    "csr": _GLICKO | {"seed_games": [1, 2], "floor_below_peak": [20, 400], "blitz_from": [180, 400]},
    "tsr": _GLICKO | {"min_votes": [2, 1], "draw_margin": [1, 20], "max_opponents": [2, 200]},
    "decay-elo": {"k": [32, 50], "start": [300, 0], "decay_divisor": [125_000, 9000], "series_minutes": [60, 150]},
    "linear": {"k": [21, 35], "start": [1500, 1790], "guest_k": [80, 40]},
    "nsa": {"k": [30, 45], "start": [1790, 1000], "veteran_games": [3, 50]},
    "glicko2": _GLICKO | _SIDES | {"period_days": [30, 1]},
    "elo": _SIDES | {"k": [32, 20]},
    "bayes": _SIDES | _BAYES,
    "weng-lin": _GENERAL | {"luck": [250, 100], "game_drift": [5, 50]},
}


def _choices(system):
    """A plug-in's come from its declaration."""
    declared = {p.name: [p.default, min(2 * p.default, p.high)] for p in SYSTEMS[system].params if not p.at_most}
    return PARAMS.get(system, declared) | _LISTING


class Sender:
    def __init__(self, random):
        self.random, self.pick = random, random.choice
        self.systems = {}  # each pool's system, which the machine keeps up
        self.stored = []  # the events that were accepted, likewise
        self.progress = 0  # from 0 to 1 in the course of a run
        self._ids = itertools.count(1)

    def chance(self, odds):
        return self.random.random() < odds

    def maybe(self, odds, **fields):
        """Each of these fields, with these odds."""
        return {name: value for name, value in fields.items() if self.chance(odds)}

    def event(self, type, **fields):
        return {"type": type, "id": f"e{next(self._ids)}", **fields}

    def moment(self, *, late=0.3):
        """Few enough that ties and series are common. They move on during a run, but for those that come late."""
        days = [0, 1, 2, 3, 20]
        reached = min(int(self.progress * len(days)), len(days) - 1)
        day = self.pick(days[: reached + 1]) if self.chance(late) else days[reached]
        return FIRST_MOMENT + timedelta(day, minutes=self.pick([0, 30, 60, 90, 200]))

    def players(self, count):
        return self.random.sample(MEMBERS if self.chance(0.5) else [*MEMBERS, *GUESTS, VISITOR], count)

    def player(self):
        return self.players(1)[0]

    def pool(self):
        return "p" if self.chance(0.8) else self.pick(list(self.systems))

    def earlier(self, *types):
        """Any stored event of these types, and most often a recent one."""
        found = [event for event in self.stored if event["type"] in types]
        return self.pick(found[-3:] if self.chance(0.5) else found) if found else {}

    # Results

    def result(self, pool=None):
        pool = pool or self.pool()
        if SYSTEMS[self.systems[pool]].rates_games:
            return self.game(pool)
        return self.tally(pool) if self.chance(0.5) else self.tournament(pool)

    def game(self, pool):
        system = SYSTEMS[self.systems[pool]]
        game = self.event("game", pool=pool, at=self.moment(), players=self.seats(system))
        game["clock"] = self.pick([{"base": 60, "increment": 3}, {"base": 300}, {"base": 600}, {"days": 3}])
        game |= self.maybe(0.07, rated=False, variant="chess960", category="classical")
        game |= self.maybe(0.15, neutral=True, tournament_game=True)
        game |= self.maybe(0.7, context=self.pick(["clay", "grass", "ice"]))
        if len({seat["team"] or seat["id"] for seat in game["players"]}) == 2:
            game |= self.maybe(0.25, margin=self.pick([-2, 0, 7]))
        if system.categories and system.package:
            game["category"] = self.pick(system.categories)
        return game | self.maybe(0.2 if system.rates_shares else 0, weight=self.pick([0.5, 2]))

    def seats(self, system):
        count = min(self.pick([2, 2, 3, 4, 5]), system.max_seats)
        names = self.random.sample("abc", 2) if count == 2 and self.chance(0.4) else self.players(count)
        teams = ["red", "blue", None] if system.rates_teams and self.chance(0.6) else [None]
        field, results, seats = "place" if self.chance(0.2) else "score", {}, []
        for name in names:
            team = self.pick(teams)
            result = results.setdefault(team or name, self.pick([1, 2, 5]))
            seat = {"id": name, "team": team, field: result} | self.maybe(0.04, computer=True)
            if system.rates_leavers:
                seat |= self.maybe(0.15, left=True, protected=True) | self.maybe(0.6, party=team)
            seats.append(seat | self.maybe(0.15 if system.rates_shares else 0, share=0.5))
        return seats

    def replacement(self):
        old = self.earlier("game")
        if self.systems.get(old.get("pool")) in (None, "tsr"):
            return self.result()
        return self.game(old["pool"]) | {"replaces": old["id"]} | self.maybe(0.6, at=None)

    def tally(self, pool):
        votes = {name: self.pick(["e4", "d4"]) for name in self.players(5)}
        return self.event("tally", pool=pool, at=self.moment(), tournament=self._tournament(), played="e4", votes=votes)

    def tournament(self, pool):
        players = []
        for name in self.players(self.pick([2, 4, 5])):
            counted = {"votes": self.pick([1, 5, 5]), "agreement": self.pick([40, 63.1, 64.1, 90])}
            team = self.maybe(0.5, wins=2, draws=1, losses=1)
            players.append({"id": name} | team | (counted if self.chance(0.6) else {}))
        format = "free" if self.chance(0.1) else "5min"
        return self.event(
            "tournament", id=self._tournament(), pool=pool, at=self.moment(), format=format, players=players
        )

    def _tournament(self):
        """One of the last few, or of the next."""
        return f"t{int(self.progress * 12) + self.pick([0, 1, 2])}"

    def opening(self):
        pool = self.pool()
        opening = self.event("opening", pool=pool, player=self.player(), at=self.moment(late=0.8))
        opening |= {"rating": self.random.randint(300, 2500), "reset": self.chance(0.5)}
        if self.systems[pool] == "csr":
            opening |= {"category": self.pick(["blitz", "rapid"])} | self.maybe(0.3, peak=2500)
        elif categories := SYSTEMS[self.systems[pool]].categories:
            opening["category"] = self.pick(categories)
        return opening | self.maybe(0.4, deviation=self.pick([50, 300]), games=3, volatility=0.05)

    def adjustment(self):
        pool = self.pool()
        adjustment = self.event("adjustment", pool=pool, player=self.player(), at=self.moment())
        adjustment |= {"category": self.pick(["blitz", "rapid"])} if self.systems[pool] == "csr" else {}
        return adjustment | {"points": self.pick([-400, -15, 30])}

    def guest_left(self):
        return self.event("guest_left", player=self.pick([*GUESTS, VISITOR]), at=self.moment())

    def name(self):
        return self.event("name", player=self.player(), name=f"Name {next(self._ids)}")

    # How a pool is rated

    def new_pool(self, name, system):
        choices = _choices(system)
        params = {name: values[0] if self.chance(0.5) else self.pick(values) for name, values in choices.items()}
        pool = {"type": "pool", "pool": name, "system": system, "params": params}
        return pool | self.maybe(0.3, tiers=self._tiers()) | self._contexts(system)

    def rules(self):
        pool = self.pool()
        change = self.event("rules", pool=pool, at=self._ahead(), params=self._params(self.systems[pool]))
        return change | self.maybe(0.2, tiers=self._tiers())

    def season(self):
        at = self.moment() if self.chance(0.6) else self._ahead()
        if self.chance(0.25):  # after the machine's clock, and before the day to which a wrong clock leaps
            at = FIRST_MOMENT.date() + timedelta(self.pick([35, 60]))
        season = self.event("season", pool=self.pool(), name=f"s{self.pick(range(5))}", at=at)
        return season | self.maybe(0.6, keep=self.pick([0, 0.3, 0.5]), deviation=190, placements=self.pick([0, 2]))

    def rerate(self):
        pool = self.pool()
        system = self.systems[pool] if self.chance(0.4) else self.pick(list(SYSTEMS))
        return self.event("rerate", pool=pool, system=system, params=self._params(system), **self._contexts(system))

    def _contexts(self, system):
        lists = [["clay", "grass"], ["ice", "clay"], ["grass"], []]
        return self.maybe(0.8 if SYSTEMS[system].has_contexts else 0, contexts=self.pick(lists))

    def _ahead(self):
        """Most often at or after the latest result."""
        return max(self.moment(late=0) for _ in range(8))

    def _params(self, system):
        choices = _choices(system)
        return {name: self.pick(choices[name]) for name in self.random.sample(list(choices), 2)}

    def _tiers(self):
        return {"Silver": self.pick([310.1, 1490.1]), "Gold": 1520.1}

    # Verdicts

    def ban(self):
        if self.chance(0.25):
            return self.event("ban", player=self._suspect(), reason=self.pick(["abuse", "underage"]))
        terms = self.maybe(0.4, since=self.moment(late=0.8)) | self.pick([{}, {"keep_wins": True}, {"refund": True}])
        return self.event("ban", player=self._suspect(), reason="cheating", **terms)

    def _suspect(self):
        return self.earlier("ban", "merge").get("player", "a") if self.chance(0.4) else self.player()

    def unban(self):
        terms = self.pick([{}, {"all": True}, {"reason": "cheating"}])
        return self.event("unban", player=self.earlier("ban").get("player", "a"), **terms)

    def clear(self):
        return self.event("clear", player=self._suspect(), note="Looked")

    def void(self):
        result = self.earlier("game", "tally", "tournament", "opening", "adjustment")
        return self.event("void", pool=result.get("pool"), target=result.get("id"))

    def unvoid(self):
        void = self.earlier("void") if self.chance(0.7) else self.void()
        return self.event("unvoid", pool=void.get("pool"), target=void.get("target"))

    def merge(self):
        player, into = self.players(2)
        return self.event("merge", player=player, into=into)

    def unmerge(self):
        return self.event("unmerge", player=self.earlier("merge").get("player", "a"))
