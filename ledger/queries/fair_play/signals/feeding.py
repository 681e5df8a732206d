"""Players who are thrown games: by one opponent, by accounts that play nobody else, or by a ring."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import gammaln

from ledger.queries.fair_play.signals.finding import MIN_GAMES, Feeder, Finding
from ledger.queries.fair_play.signals.meetings import ONE_SIDED, MeetingHabits, Meetings, cells_of, highest, pairs_in
from projections.records import Array

MOST_FEEDERS = 10
MOSTLY = 0.75  # of the games against a feeder or a ring. Some of their meetings may be honest
FED_GAMES, FED_POINTS, FED_SHARE = 10, 50, 0.5  # so much from one opponent needs no surprise
DEVOTED = 0.9  # the share of a throwaway's games that are against one player
MIN_THROWAWAYS = 3
_MOST_LOSE = 2 / 3
_A_CROWD = 20  # among fewer players, it is no news that two of them keep meeting
_ANY_NUMBER_OF_THROWAWAYS = 1.5  # powers of ten that the choice of their number costs
_THROWN_BY_EACH = np.array([3.0, 6.0, 12.0])  # about how many games each member of a ring may throw
_AMONG_THEMSELVES = np.array([1.5, 3.0, 6.0, 12.0])  # and play with each other member
_EACH_MORE_MEMBER = 0.5  # powers of ten by which a ring is rarer for each member that it has
_SHORTLIST, _SEARCHED = 32, 8  # of a player's opponents: all subsets of the most telling few are tried
_FROM_COMPLETING = 3.0  # powers of ten that completing a set may yet add
_HEADS_AT_A_TIME = 2_000
_A_CIRCLE = 2.0  # powers of ten: players whose meetings weigh so much are not meeting by chance
_RAREST_CIRCLES = 1.7  # powers of ten: at least one player in 50 is taken to be in an honest circle
_PAIRS = np.array(list(combinations(range(_SEARCHED), 2))).T
_SUBSETS = np.array([[bits >> each & 1 for each in range(_SEARCHED)] for bits in range(2**_SEARCHED)], float)
_SUBSETS = _SUBSETS[_SUBSETS.sum(axis=1) >= 2]


def nearly_always_lose_to(meetings: Meetings, player: int) -> tuple[Feeder, ...]:
    """A later feeder is no surprise, since by then the wins are expected. So these are named beside other evidence,
    unless the player beats everyone else too."""
    _, opponents, games = pairs_in(meetings.games[[player]])
    scored = cells_of(meetings.scored, np.full(len(opponents), player), opponents)
    are_beaten = (games >= MIN_GAMES) & (scored >= ONE_SIDED * games)
    other_games = games[~are_beaten].sum()
    if other_games >= MIN_GAMES and scored[~are_beaten].sum() >= ONE_SIDED * other_games:
        return ()
    return meetings.records(player, opponents[are_beaten])[:MOST_FEEDERS]


def fed(meetings: Meetings, habits: MeetingHabits, threshold: float) -> Iterator[Finding]:
    """The results must be unlikely among all the player's opponents; or among friends, if the two meet too often."""
    seats = meetings.seats
    player, opponent, games = pairs_in(meetings.games)
    scored = cells_of(meetings.scored, player, opponent)
    often = (games >= MIN_GAMES) & (scored >= MOSTLY * games)
    player, opponent, games, scored = player[often], opponent[often], games[often], scored[often]
    too_often = habits.arranged_at_all(scored, meetings.wins_by_chance(player, opponent)) - math.log10(meetings.players)
    is_one_sided = scored >= ONE_SIDED * games
    opponents = np.diff(meetings.games.indptr)
    gains = seats.is_evidence * seats.change.clip(min=0)
    all_gains = np.bincount(seats.player, gains)
    for pair in np.flatnonzero(is_one_sided | (too_often >= threshold)):
        feeder = opponent[pair : pair + 1]
        support, own, expected = meetings.thrown_to(player[pair], feeder)
        surprise = min(too_often[pair], support + habits.rarity_of_friends)
        is_most_of_their_gain = False
        if is_one_sided[pair] and seats.change[own].sum() >= FED_POINTS:
            surprise = max(surprise, support - math.log10(opponents[player[pair]]))
            is_most_of_their_gain = len(own) >= FED_GAMES and gains[own].sum() >= FED_SHARE * all_gains[player[pair]]
        if surprise < threshold and not is_most_of_their_gain:
            continue
        met = meetings.among([player[pair], opponent[pair]])
        keep_meeting = met.times > 2 * met.by_chance  # in a small club, everyone gains most from its weakest member
        if surprise >= threshold or keep_meeting:
            found = seats.finding("fed", surprise, own, expected, meetings.records(player[pair], feeder))
            yield replace(found, meetings=met) if keep_meeting and meetings.players >= _A_CROWD else found


def throwaways(meetings: Meetings, threshold: float) -> Iterator[Finding]:
    """Many people try one game and leave, so a player's count of such accounts is held against everyone else's."""
    seats = meetings.seats
    player, opponent, games = pairs_in(meetings.games)
    is_devoted = (games >= DEVOTED * seats.games[opponent]) & ~seats.has_past[opponent]
    player, opponent = player[is_devoted], opponent[is_devoted]
    has_lost = cells_of(meetings.scored, player, opponent) >= DEVOTED * seats.games[opponent]
    # A club's trainer or a site's bot also has many opponents who play nobody else, but those do not all lose.
    has_lost &= (np.bincount(player, has_lost) >= _MOST_LOSE * np.bincount(player))[player]
    player, opponent = player[has_lost], opponent[has_lost]
    surprises = np.full(meetings.players, -np.inf)
    for least in (1, 2):  # to lose twice to one player, and to play nobody else, is far rarer than once
        counts = np.bincount(player, seats.games[opponent] >= least, meetings.players)
        usual = seats.games * (counts.sum() - counts + 1) / (seats.games.sum() - seats.games + 1)
        # The geometric distribution has a long tail, as it should: some players do meet more beginners than others.
        found = counts * np.log10(1 + 1 / usual) - _ANY_NUMBER_OF_THROWAWAYS
        surprises = np.maximum(surprises, np.where(counts >= MIN_THROWAWAYS, found, -np.inf))
    for each in np.flatnonzero(surprises >= threshold).tolist():
        feeders = opponent[player == each]
        _, own, expected = meetings.thrown_to(each, feeders)
        if len(own) >= MIN_GAMES:
            # A team of beginners that loses one game is one piece of luck, and not several.
            surprise = surprises[each] * min(len(own) / len(feeders), 1)
            if surprise >= threshold:
                yield seats.finding("throwaways", surprise, own, expected, meetings.records(each, feeders))


class _Rings:
    """Weighs sets of a head's opponents: the head beats each too often, and they meet each other too often."""

    def __init__(self, meetings: Meetings, habits: MeetingHabits) -> None:
        self.meetings = meetings
        self.habits = habits
        self.choice = math.log10(meetings.players)  # what it costs to pick one member
        self.as_friends = self.choice + habits.rarity_of_friends  # the most that one pair's meetings can say

    def with_head(self, head: Array, member: Array) -> Array:
        meetings = self.meetings
        wins, games = cells_of(meetings.scored, head, member), cells_of(meetings.games, head, member)
        arranged = self.habits.arranged(wins, meetings.wins_by_chance(head, member), _THROWN_BY_EACH)
        honest = meetings.chance(head, member)
        results = wins * np.log10((3 + honest) / 4 / honest) - (games - wins) * math.log10(4)
        powers: Array = np.minimum(arranged, (self.as_friends + results)[:, None])
        return powers

    def among(self, one: Array, other: Array) -> Array:
        counts = cells_of(self.meetings.met, one, other)
        expected = self.meetings.by_chance(one, other)
        powers: Array = np.minimum(self.habits.arranged(counts, expected, _AMONG_THEMSELVES), self.as_friends)
        return powers

    def weight(self, with_head: Array, among: Array, size: Array | int) -> Array:
        """From the sums over a set's members, and over its pairs."""
        together = among.max(axis=-1)
        picking = size * (self.choice + _EACH_MORE_MEMBER) - gammaln(size + 1) / math.log(10)
        return np.where(together >= 1, with_head.max(axis=-1) + together - picking, -np.inf)

    def seeds(self, least: float) -> Iterator[tuple[int, Array]]:
        """For each head, the best set among the opponents who say the most, if it weighs at least so much."""
        head, member, wins = pairs_in(self.meetings.scored)
        head, member, wins = head[wins >= 2], member[wins >= 2], wins[wins >= 2]
        lead = 2 * wins - cells_of(self.meetings.games, head, member)
        listed = np.flatnonzero(lead >= 2)[highest(head[lead >= 2], lead[lead >= 2], _SHORTLIST)]
        head, member = head[listed], member[listed]
        with_head = self.with_head(head, member)
        searched = highest(head, with_head.max(axis=1), _SEARCHED)
        head, member, with_head = head[searched], member[searched], with_head[searched]

        heads, row = np.unique(head, return_inverse=True)
        place = np.arange(len(head)) - head.searchsorted(head)
        members = np.full((len(heads), _SEARCHED), -1)
        members[row, place] = member
        singles = np.full((*members.shape, len(_THROWN_BY_EACH)), -1e6)  # which rules out the empty places
        singles[row, place] = with_head
        for start in range(0, len(heads), _HEADS_AT_A_TIME):
            some = slice(start, start + _HEADS_AT_A_TIME)
            one, other = members[some, _PAIRS[0]], members[some, _PAIRS[1]]
            pairs = np.zeros((*one.shape, len(_AMONG_THEMSELVES)))
            pairs[other >= 0] = self.among(one[other >= 0], other[other >= 0])
            pairs_within = _SUBSETS[:, _PAIRS[0]] * _SUBSETS[:, _PAIRS[1]]
            weights = self.weight(_SUBSETS @ singles[some], pairs_within @ pairs, _SUBSETS.sum(axis=1))
            for index in np.flatnonzero(weights.max(axis=1) >= least):
                yield int(heads[some][index]), members[some][index, _SUBSETS[weights[index].argmax()] > 0]

    def completed(self, head: int, members: Array) -> tuple[float, Array]:
        """Adds whoever makes the set weigh more, such as a member who threw few games. Returns its weight too."""
        with_head = self.with_head(np.full(len(members), head), members).sum(axis=0)
        among = self.among(*np.array(list(combinations(members, 2))).T).sum(axis=0)
        weight = float(self.weight(with_head, among, len(members)))
        beaten = self.meetings.scored[[head]].indices
        while len(members) < MOST_FEEDERS:
            others = np.setdiff1d(beaten, members)
            met = sum(cells_of(self.meetings.met, np.full(len(others), each), others) for each in members)
            others = others[np.argsort(-np.asarray(met), kind="stable")[:_SHORTLIST]]
            if not len(others):
                break
            heads = with_head + self.with_head(np.full(len(others), head), others)
            pairs = among + sum(self.among(np.full(len(others), each), others) for each in members)
            weights = self.weight(heads, pairs, len(members) + 1)
            if weights[best := weights.argmax()] <= weight:
                break
            weight = float(weights[best])
            with_head = heads[best]
            among = pairs[best]
            members = np.append(members, others[best])
        return weight, members


def rings(meetings: Meetings, habits: MeetingHabits, threshold: float) -> Iterator[Finding]:
    """Friends meet too often as well. So the more such circles a pool has, the more a head's results must surprise."""
    search = _Rings(meetings, habits)
    seats = meetings.seats
    circles = []
    for head, seed in search.seeds(min(threshold, _A_CIRCLE) - _FROM_COMPLETING):
        weight, members = search.completed(head, seed)
        if weight >= min(threshold, _A_CIRCLE):
            support, own, expected = meetings.thrown_to(head, members)
            if len(own) >= MIN_GAMES and seats.score[own].mean() >= MOSTLY:
                finding = seats.finding("ring", support, own, expected, meetings.records(head, members))
                circles.append((weight, replace(finding, meetings=meetings.among(members.tolist()))))
    # Any member of a circle might have been the one to beat the others, so all of them count.
    sure = [finding for weight, finding in circles if weight >= _A_CIRCLE]
    in_circles = {each.person for each in sure} | {feeder.person for each in sure for feeder in each.feeders}
    rarity = min(meetings.rarity(len(in_circles)), _RAREST_CIRCLES)
    found = (replace(finding, surprise=min(weight, finding.surprise + rarity)) for weight, finding in circles)
    named: set[int] = set()  # a ring has only one head
    for finding in sorted(found, key=lambda finding: -finding.surprise):
        if finding.surprise >= threshold and finding.person not in named:
            named.update(feeder.person for feeder in finding.feeders)
            yield finding
