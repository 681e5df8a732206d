"""Two systems against other people's implementations of the same papers."""

from collections import defaultdict
from random import Random

import glicko2
from openskill.models import PlackettLuce
from pytest import approx

from tests.support import match, opening, pool


def test_weng_lin_is_openskills_plackett_luce_times_sixty(ledger):
    random, model, games = Random(1), PlackettLuce(), []
    theirs = defaultdict(model.rating)
    for _ in range(500):
        players = iter(random.sample([f"p{number}" for number in range(40)], 30))
        sides = [[next(players) for _ in range(random.randint(1, 5))] for _ in range(random.randint(2, 6))]
        places, seats = [random.randint(1, 4) for _ in sides], []
        rated = model.rate([[theirs[player] for player in side] for side in sides], ranks=places)
        for number, side in enumerate(sides):
            theirs.update(zip(side, rated[number], strict=True))
            seats += [{"id": player, "team": number, "place": places[number]} for player in side]
        games.append(match({}, players=seats))
    ledger.append([pool("weng-lin"), *games])
    for row in ledger.ratings_of(list(theirs)).rows:
        assert (row.rating, row.deviation) == approx(
            (60 * theirs[row.player].mu, 60 * theirs[row.player].sigma), abs=1e-6
        )


def test_glicko2_takes_the_step_that_the_package_glicko2_takes(ledger):
    random, theirs, events = Random(1), {}, []
    for number in range(200):
        # For the volatility the package takes μ² where the paper has φ². One RD from 1500, the two are the same.
        deviations = {f"{side}{number}": random.uniform(50, 300) for side in "ab"}
        before = {player: (1500 + random.choice([-1, 1]) * each, each) for player, each in deviations.items()}
        score = random.choice([0, 0.5, 1])
        scores = dict(zip(before, (score, 1 - score), strict=True))
        events += [*(opening(player, *before[player]) for player in before), match(scores)]
        for player, opponent in zip(before, reversed(before), strict=True):
            theirs[player] = glicko2.Player(*before[player])
            theirs[player].update_player([before[opponent][0]], [before[opponent][1]], [scores[player]])
    ledger.append([pool("glicko2"), *events])
    for row in ledger.ratings_of(list(theirs)).rows:
        assert (row.rating, row.deviation) == approx((theirs[row.player].rating, theirs[row.player].rd), abs=1e-6)
