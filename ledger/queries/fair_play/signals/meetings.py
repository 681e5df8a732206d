"""Who met whom, and how often two players would meet by chance."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.special import expit, gammaln, logsumexp

from ledger.queries.fair_play.signals.finding import MIN_GAMES, THROWN, Excess, Feeder
from ledger.queries.fair_play.signals.seats import NO_SIDE, SUREST, Seats
from projections.records import Array, find, starts

MOST_SEATS = 22  # in a larger game, no one player can throw it
ONE_SIDED = 0.85
_AT_RANDOM = 0.1  # the share of meetings that are taken to follow no pattern
_MOST_OPPONENTS = 2_000  # of one player that are looked at. A bot may have met everyone
_FAVOURITES = 5
_CELLS_AT_A_TIME = 2_000_000
_SAMPLE = 3_000  # meetings
_SHARPNESSES = (1.0, 1.25, 1.5, 1.75, 2.0)
_LEAST_UNEVENNESS = 0.05
_UNEVENNESS_IF_ARRANGED = 0.05
_ANY_NUMBER = np.array([6.0, 12.0, 24.0, 48.0, 96.0])  # of games that two players may arrange
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)  # for averaging over a normal distribution


class Meetings:
    """Tables with a row for each player and a column for each opponent. In a game of teams, each player of the other
    side is an opponent. Only `met` includes the games that a clearing of the row's player covers."""

    def __init__(self, seats: Seats) -> None:
        self.seats = seats
        self.players = len(seats.person)
        own = np.flatnonzero(seats.side != NO_SIDE)
        game = seats.side[own] // 2
        self._own = own = own[np.bincount(game)[game] <= MOST_SEATS]
        self._sides = int(seats.side.max()) + 2
        cells = seats.side[own], seats.player[own]
        self._members = sparse.csr_array((np.ones(len(own), np.float32), cells), (self._sides, self.players))
        self._played = np.bincount(seats.player[own], minlength=self.players)
        self._first = starts(self._played)

        self.met = self.table(np.ones(len(seats.score)))
        self.games = self.met if seats.is_evidence.all() else self.table(seats.is_evidence)
        self.scored = self.table(seats.is_evidence * seats.score)
        self._chances = self.table(expit(seats.odds.gap))
        self._precision = np.append(0.0, np.cumsum(seats.odds.fitted * (1 - seats.odds.fitted)))  # summed up to a seat
        self._share_in_evidence = seats.evidence_games / seats.games
        usual = _without_favourites(self.met)
        self._totals = usual.sum(axis=1, dtype=float)
        self._opponents = _thinned(usual)
        self._shares = self._opponents @ sparse.diags_array(1 / np.maximum(self._totals, 1))
        self._shares.sort_indices()
        self._sharpness, self._scale = self._fitted_sharpness() if self.met.nnz else (1.0, 1.0)

    def table(self, values: Array) -> sparse.csr_array:
        """The sums of a value that each seat has."""
        own = self._own
        cells = self.seats.player[own], self.seats.side[own] ^ 1
        faced = sparse.csr_array((values[own].astype(np.float32), cells), (self.players, self._sides))
        sums = faced @ self._members
        sums.sort_indices()
        return sums

    def by_chance(self, one: Array, other: Array) -> Array:
        """How often each pair would meet, going by how often each of the two meets the other's opponents.

        That follows whatever brings players together: their ratings, their region or club, and when they play.
        """
        affinity = self._affinity(one, other)
        expected: Array = self._at_random(one, other) * self._scale * affinity**self._sharpness
        return expected

    def sample(self) -> tuple[Array, Array, Array]:
        """Meetings, evenly spaced among all: the two players of each, and how often those met."""
        met = self.met
        so_far = np.cumsum(met.data, dtype=float)
        picked = so_far.searchsorted(np.linspace(1, so_far[-1], _SAMPLE))
        return met.indptr.searchsorted(picked, "right") - 1, met.indices[picked], met.data[picked]

    def _fitted_sharpness(self) -> tuple[float, float]:
        """An affinity that goes through a third player is blurred. This is the power of it that best tells real
        meetings from random pairs, and the factor that then keeps the number of meetings right."""
        one, other, _ = self.sample()
        strangers = np.random.default_rng(0).permutation(one)
        of_real = np.log(self._affinity(one, other)).mean()
        of_random = self._affinity(one, strangers)[one != strangers]
        scales = {power: float(of_random.mean() / (of_random**power).mean()) for power in _SHARPNESSES}
        return max(scales.items(), key=lambda pair: pair[0] * of_real + math.log(pair[1]))

    def _at_random(self, one: Array, other: Array) -> Array:
        meetings: Array = self._totals[one] * self._totals[other] / self._totals.sum()
        return meetings

    def _affinity(self, one: Array, other: Array) -> Array:
        """How many times as much as a random pair these have of opponents in common."""
        through_others = np.zeros(len(one))
        sizes = np.diff(self._opponents.indptr)
        batches = np.cumsum(sizes[one] + sizes[other]) // _CELLS_AT_A_TIME
        for some in np.split(np.arange(len(one)), np.flatnonzero(np.diff(batches)) + 1) if len(one) else ():
            through_others[some] = self._opponents[one[some]].multiply(self._shares[other[some]]).sum(axis=1)
        affinity: Array = (1 - _AT_RANDOM) * through_others / self._at_random(one, other) + _AT_RANDOM
        return affinity

    def rarity(self, count: int) -> float:
        """In powers of ten, of something that so many of the players have."""
        return math.log10(self.players / (count + 1))

    def among(self, players: Sequence[int]) -> Excess:
        one, other = np.array(list(combinations(players, 2))).T
        return Excess(int(cells_of(self.met, one, other).sum()), float(self.by_chance(one, other).sum()))

    def wins_by_chance(self, player: Array, opponent: Array) -> Array:
        """How many wins chance would bring, among the games that are evidence. The pairs must have met."""
        meetings = self.by_chance(player, opponent)
        wins: Array = meetings * self.chance(player, opponent) * self._share_in_evidence[player]
        return wins

    def chance(self, player: Array, opponent: Array) -> Array:
        """The player's mean chance of winning, in the games of these pairs."""
        chances = cells_of(self._chances, player, opponent) / cells_of(self.met, player, opponent)
        return chances.clip(1 - SUREST, SUREST)

    def seats_against(self, player: int, opponent: int) -> tuple[Array, Array]:
        """The seats of each, in the games of these two."""
        own, theirs = (self._own[self._first[each] :][: self._played[each]] for each in (player, opponent))
        if len(own) > len(theirs):
            return self.seats_against(opponent, player)[::-1]
        found, indices = find(self.seats.side[own] ^ 1, self.seats.side[theirs])
        return own[found], theirs[indices]

    def records(self, player: int, opponents: Array) -> tuple[Feeder, ...]:
        """The most games first."""
        row = np.full(len(opponents), player)
        games, scored = (cells_of(table, row, opponents).tolist() for table in (self.games, self.scored))
        records = map(Feeder, self.seats.person[opponents].tolist(), map(int, games), scored)
        return tuple(sorted(records, key=lambda record: (-record.games, record.person)))

    def thrown_to(self, player: int, feeders: Array) -> tuple[float, Array, Array]:
        """The powers of ten by which thrown games explain the player's results against these better than luck does;
        the player's seats in them; and the expected scores, by what all other games say of both."""
        seats = self.seats
        pairs = [self.seats_against(player, feeder) for feeder in feeders.tolist()]
        own = np.unique(np.concatenate([against for against, _ in pairs]))
        shift, doubt = self._without(own)
        gaps = seats.odds.gap[own] - shift
        for against, theirs in pairs:
            shift, their_doubt = self._without(theirs)
            gaps[own.searchsorted(against)] += shift
            doubt += their_doubt * (len(against) / len(own)) ** 2
        gaps, own = gaps[seats.is_evidence[own]], own[seats.is_evidence[own]]

        weights = _NODE_WEIGHTS / _NODE_WEIGHTS.sum()
        honest = expit(gaps + math.sqrt(doubt) * _NODES[:, None]).clip(1 - SUREST, SUREST)
        thrown_shares = np.array([0.0, 0.6, THROWN])[:, None, None]  # none, most or all of the games
        chances = honest + thrown_shares * (1 - honest)
        score = seats.score[own]
        logs = (score * np.log(chances) + (1 - score) * np.log1p(-chances)).sum(axis=2)
        none, most, every = logsumexp(logs, axis=1, b=weights)
        return float(np.logaddexp(most, every) - math.log(2) - none) / math.log(10), own, weights @ honest

    def _without(self, own: Array) -> tuple[float, float]:
        """What the others of these seats of one player add to the gap of each; and its variance without them all."""
        odds = self.seats.odds
        fitted = odds.fitted[own]
        before_any = (odds.slope[own].max() * self.seats.spread) ** -2  # a precision, like the next two
        # Games that lie years apart do not share one strength, so each has less say in that of the others.
        meanwhile = self._precision[own[-1] + 1] - self._precision[own[0]] + before_any
        with_them = max(1 / odds.doubt[own].mean(), meanwhile)
        doubt = 1 / max(with_them - (fitted * (1 - fitted)).sum(), before_any)
        return doubt * (self.seats.score[own] - fitted).mean() * (len(own) - 1), doubt


class MeetingHabits:
    """How unevenly a pool's honest players meet. Where many have a friend or a rival, to meet often says little."""

    def __init__(self, meetings: Meetings) -> None:
        one, other, counts = meetings.sample()
        expected = meetings.by_chance(one, other)
        # Were meetings Poisson, the pair of a random meeting would have as many further ones as any pair has in all.
        is_ordinary = counts <= 3 * expected + 4
        ratio = (counts - 1)[is_ordinary].sum() / max(expected[is_ordinary].sum(), 1)
        self.unevenness = max(float(ratio) - 1, _LEAST_UNEVENNESS)

        one, other, counts = pairs_in(meetings.met)
        share = cells_of(meetings.table(meetings.seats.score), one, other) / counts
        is_contested = (counts >= MIN_GAMES) & (abs(share - 0.5) < ONE_SIDED - 0.5)
        closest = np.flatnonzero(is_contested)[highest(one[is_contested], counts[is_contested], 3)]
        excess = self.arranged_at_all(counts[closest], meetings.by_chance(one[closest], other[closest]))
        self.rarity_of_friends = meetings.rarity(int((excess >= math.log10(meetings.players)).sum()))

    def arranged(self, counts: Array, expected: Array, further: Array) -> Array:
        """The powers of ten by which each count is likelier with about so many `further` games, in a last axis."""
        counts, expected = counts[..., None], expected[..., None]
        with_further = _log_chance(counts, expected + further, _UNEVENNESS_IF_ARRANGED)
        powers: Array = (with_further - _log_chance(counts, expected, self.unevenness)) / math.log(10)
        return powers

    def arranged_at_all(self, counts: Array, expected: Array) -> Array:
        """The same for any number of further games."""
        powers: Array = self.arranged(counts, expected, _ANY_NUMBER).max(axis=-1) - math.log10(len(_ANY_NUMBER))
        return powers


def _log_chance(counts: Array, mean: Array, unevenness: float) -> Array:
    """By the negative binomial distribution, but for the factorial that all such chances share."""
    shape = 1 / unevenness
    logs: Array = gammaln(counts + shape) - gammaln(shape) + counts * np.log(mean / (mean + shape))
    logs -= shape * np.log1p(mean / shape)
    return logs


def _without_favourites(met: sparse.csr_array) -> sparse.csr_array:
    """A player's few favourite opponents count no more than the next one. Otherwise the members of a ring, who are each
    other's common opponents, would make their own meetings look like chance. In a club, the next is met as often."""
    one, other, counts = pairs_in(met)
    top = highest(one, counts, _FAVOURITES + 1)
    most = np.full(met.shape[0], np.inf, counts.dtype)
    np.minimum.at(most, one[top], counts[top])
    return sparse.csr_array((np.minimum(counts, np.maximum(most[one], most[other])), other, met.indptr), met.shape)


def _thinned(met: sparse.csr_array) -> sparse.csr_array:
    """Of a row with too many opponents, an evenly spaced sample stands for the rest."""
    if np.diff(met.indptr).max() <= _MOST_OPPONENTS:
        return met
    one, other, counts = pairs_in(met)
    stride = np.ceil(np.diff(met.indptr) / _MOST_OPPONENTS).astype(int)[one]
    kept = other % stride == 0
    return sparse.csr_array(((counts * stride)[kept], (one[kept], other[kept])), met.shape)


def pairs_in(table: sparse.csr_array) -> tuple[Array, Array, Array]:
    """The row, the column and the value of each cell that has one."""
    return np.repeat(np.arange(table.shape[0]), np.diff(table.indptr)), table.indices, table.data


def cells_of(table: sparse.csr_array, rows: Array, columns: Array) -> Array:
    return np.asarray(table[rows, columns], float) if len(rows) else np.zeros(0)


def highest(groups: Array, values: Array, count: int) -> Array:
    """The indices of each group's highest values, up to so many: by group, and then from the highest down."""
    order = np.lexsort([-values, groups])
    ordered = groups[order]
    chosen: Array = order[np.arange(len(order)) - ordered.searchsorted(ordered) < count]
    return chosen
