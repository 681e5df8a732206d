"""No gap and no parameter that is admitted makes a rating, a deviation or a chance that is not a number."""

import math
from random import Random

import pytest

from projections.systems import SYSTEMS
from tests.support import match, opening, pool


def extreme_params(system, random):
    """Each at an end of its range, or as it is. Those that bound one another stay as they are."""
    bound = {name for param in system.params if param.at_most for name in (param.name, param.at_most)}
    free = [param for param in system.params if param.name not in bound]
    return {
        param.name: random.choice([param.low, param.high, param.default, param.low or 1e-300])
        for param in free
        if not param.whole
    }


def extreme_games(system, random):
    for day in ("1800-01-02", "1800-01-02", "1800-01-03", "2024-03-01") * 10:
        players, seats = iter(random.sample("abcdefghi", 9)), []
        for side in range(random.choice([2, 2, 3])):
            score = random.choice([0, 1, 1, 1e-300, 1e9, -1e9])
            seats += [{"id": next(players), "team": side, "score": score} for _ in range(random.randint(1, 3))]
        game = match({}, day, players=seats)
        if system.rates_shares:
            game["players"] = [seat | {"share": random.choice([1, 1, 5e-324])} for seat in seats]
            game["weight"] = random.choice([1, 10, 5e-324])
        yield game


@pytest.mark.parametrize("name", ["elo", "glicko2", "bayes", "weng-lin"])
def test_everything_stays_finite(ledger, name):
    system, random = SYSTEMS[name], Random(name)
    ends = [("a", 1e6, 1), ("b", -1e6, 1), ("c", 1e6, 1000), ("d", -1e6, 1000)]
    for number in range(60):
        params, own = extreme_params(system, random), f"p{number}"
        events = [*(opening(*end, at="1800-01-01") for end in ends), *extreme_games(system, random)]
        ledger.append([pool(name, own, **params), *(event | {"pool": own} for event in events)])
        for row in ledger.ratings_of(list("abcdefghi"), pool=own).rows:
            assert math.isfinite(row.rating), params
            assert row.deviation is None or 0 <= row.deviation < math.inf, params
        chances = ledger.forecast([{"sides": [["a", "c"], ["b"]]}], pool=own).rows[0].chances
        assert chances.win + chances.draw + chances.loss == pytest.approx(1), params
        assert math.isfinite(ledger.backtest(own)["log_loss"][0]), params
