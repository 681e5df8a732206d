"""The whole ledger, as a plain fold over its events: `ledger_from(log)`.

The product is built for speed, and this is built to be read. It forgets everything between calls, and shares only the
event classes with the product, so the tests can hold the one to the other. It goes in three steps:

1. `still_standing` leaves out whatever was taken back.
2. `Verdicts` works out who is banned, who is merged, and which results are struck.
3. `Pool` goes through the remaining results in the order in which they happened, and rates each.

There is no code that corrects a rating. A ban or a late game is just one more event in the list.
The arithmetic of the nine systems is in reference_systems.py.
"""

from collections import Counter, defaultdict
from copy import copy
from dataclasses import dataclass
from dataclasses import replace as changed
from math import sqrt

from msgspec.structs import replace

from projections.events import (
    Adjustment,
    Ban,
    Clear,
    ClockRepair,
    Dated,
    Game,
    Guest,
    GuestLeft,
    Merge,
    NewPool,
    Opening,
    Player,
    Rerate,
    RulesChange,
    Season,
    Settings,
    Tally,
    Tick,
    Tournament,
    Unban,
    Undo,
    Unmerge,
    Unvoid,
    Void,
)
from tests.reference_systems import SYSTEMS, Seat, Side, Voter, but, whole

LISTING_RULES = {"min_games", "active_days", "retire_days"}


@dataclass
class Row:
    rating: float
    deviation: float | None
    games: int
    level: str | None
    listed: bool
    last_played: int


@dataclass
class Ledger:
    day: int | None  # since 1970
    closed: set[int]  # players' numbers
    pools: dict[str, "Pool"]


def ledger_from(log, day=None):
    """`log` has typed events in order of position, as `ledger.EventLog` yields them.

    The ratings are those of the ledger's own day, or of the end of a `day` that is asked for.
    """
    events = still_standing(in_todays_terms(log))
    verdicts = Verdicts(events)
    events = [event for event in events if not verdicts.strikes(event)]
    if day is None:
        day = max((event.day for event in only(Dated | Tick, events) if moves_the_day(event)), default=None)

    pools = {}
    for created in only(NewPool, events):
        pool = Pool([event for event in events if event.pool in (created.pool, "")], verdicts)
        pool.replay(day)
        pools[pool.name] = pool
    return Ledger(day, verdicts.closed_accounts(), pools)


def moves_the_day(event):
    was_to_come = isinstance(event, Season) and event.at > event.recorded
    return not was_to_come and not is_an_upgrade(event)


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def in_todays_terms(log):
    """Pools and re-ratings from before format 3 keep the rules of their time."""
    format = 3
    events = []
    for event in log:
        if isinstance(event, Settings):
            format = event.format
        if isinstance(event, NewPool | Rerate) and format < 3:
            event = replace(event, params=event.params | {"revision": 1, "period_days": 1, "retire_days": 0})
        events.append(event)
    return events


def is_an_upgrade(event):
    return isinstance(event, RulesChange) and event.upgrade


# Step 1: taking back


def still_standing(log):
    """The log as it would be had the things that were taken back never come.

    It is read from the end, because an undo counts only if no later one takes it back in turn.
    """
    standing = []
    for event in reversed(log):
        if not any(takes_back(later, event) for later in standing):
            standing.append(event)
    pools = {created.pool for created in only(NewPool, standing)}
    return [event for event in reversed(standing) if event.pool in pools or not pool_of(event)]


def takes_back(later, event):
    match later:
        case Undo():
            return event.position == later.target
        case Unvoid():
            return event.position == later.lifts
        case Void(whole=True):  # the batch's results are struck in step 2, since each can be brought back singly
            return isinstance(event, Void | Unvoid | Merge) and later.first <= event.position <= later.last
        case ClockRepair():
            return isinstance(event, Tick) and event.day > later.day
    return False


def pool_of(event):
    """After a tab, the log has a suffix that tells two pools of one name apart."""
    return event.pool.partition("\t")[0]


# Step 2: verdicts


class Verdicts:
    def __init__(self, events):
        self.bans = []
        self.merged_into = {}
        self.cleared_by = {}  # an account, and the position of the latest clearing of whoever had it then
        self.voided_by = {}  # a position, and the latest void of it
        for event in events:
            self.enter(event)
        self.replaced = {game.replaces for game in only(Game, events) if not self.went_with_its_batch(game)}

    def enter(self, event):
        match event:
            case Ban():
                self.bans.append(event)
            case Unban():
                lifted = [ban for ban in self.bans_of(event.player) if event.reason in (None, ban.reason)]
                self.bans = [ban for ban in self.bans if ban not in lifted]
            case Clear():
                for account in (self.person(event.player), *self.merged_into):
                    if self.person(account) == self.person(event.player):
                        self.cleared_by[account] = event.position
            case Merge():
                self.merged_into[event.player] = event.into
            case Unmerge():
                self.merged_into.pop(event.player, None)
            case Void():
                for position in (*range(event.first, event.last + 1), *event.edits):
                    self.voided_by[position] = event
            case Unvoid(lifts=None):
                for position in range(event.first, event.last + 1):
                    self.voided_by.pop(position, None)

    def went_with_its_batch(self, game):
        """Then it replaces nothing. A replacement that is voided singly still strikes the game before it."""
        return game.position in self.voided_by and self.voided_by[game.position].whole

    def strikes(self, event):
        is_result = isinstance(event, Game | Tally | Tournament | Opening | Adjustment)
        return is_result and (event.position in self.voided_by or event.position in self.replaced)

    def person(self, account):
        while account in self.merged_into:
            account = self.merged_into[account]
        return account

    def bans_of(self, account):
        return [ban for ban in self.bans if self.person(ban.player) == self.person(account)]

    def closed_accounts(self):
        banned = {self.person(ban.player) for ban in self.bans}
        return banned | {account for account in self.merged_into if self.person(account) in banned}

    def ban_for_cheating(self, account, at):
        """The one that reaches this account's results of that moment, if any. The latest governs."""
        bans = [ban for ban in self.bans_of(account) if ban.reason == "cheating"]
        if bans and (bans[-1].since is None or at >= bans[-1].since):
            return bans[-1]
        return None

    def drops(self, account, at, *, spared_by_keep_wins=False, spared_by_refund=False):
        """Whether a ban drops this account's seat from a result of that moment."""
        ban = self.ban_for_cheating(account, at)
        return bool(ban) and not (ban.keep_wins and spared_by_keep_wins) and not (ban.refund and spared_by_refund)


# Step 3: replay


def turn(event):
    """Results are rated in order of time, and then of arrival. A replacement stands where its first game stood."""
    if isinstance(event, Season):
        return event.at, 0  # before every result of its instant
    if isinstance(event, Game) and event.order:
        return event.at, event.order
    return event.at, event.position


def rulebook(events):
    """A pool's system with its first parameters, and what each change of rules sets, by its position.

    A parameter that a re-rating gives holds for the whole history.
    """
    (created,) = only(NewPool, events)
    system, changes = SYSTEMS[created.system](created.params), {}
    system.contexts = created.contexts or ()
    for event in events:
        if isinstance(event, RulesChange):
            changes[event.position] = event.params
        elif isinstance(event, Rerate):
            if type(system) is not SYSTEMS[event.system]:
                system, changes = in_another_system(SYSTEMS[event.system], system, changes)
            system.change(event.params)
            if event.contexts is not None:
                system.contexts = event.contexts
            changes = {position: change | event.params for position, change in changes.items()}
    return system, changes


def in_another_system(kind, system, changes):
    """The listing rules stay, where both systems have them, and so do the tiers that the old system gave."""
    both_retire = kind.retire_days and type(system).retire_days
    kept = LISTING_RULES if both_retire else LISTING_RULES - {"retire_days"}
    first = {name: getattr(system, name) for name in kept} | {"earlier_levels": system.levels()}
    return kind(first), {position: part_of(change, kept) for position, change in changes.items()}


def part_of(params, names):
    return {name: value for name, value in params.items() if name in names}


class Pool:
    def __init__(self, events, verdicts):
        (created,) = only(NewPool, events)
        self.name, self.tiers = pool_of(created), created.tiers
        self.events, self.verdicts = events, verdicts
        self.system, self.changes = rulebook(events)
        self.guests = {event.player for event in only(Player, events) if event.guest}
        self.guests |= {event.player for event in only(Guest, events)}
        self.standings = {}  # by (person, category)
        self.season = None
        self.last_rated_day = None  # in the season
        self.last_boards = {}  # of each past season that had a rated result
        self.day = None

    def replay(self, last_day):
        for event in sorted(only(Dated, self.events), key=turn):
            if last_day is None or event.day > last_day:
                break
            self.pass_time(event.day)
            match event:
                case Game():
                    self.play(event)
                case Tournament():
                    self.hold(event)
                case Opening():
                    self.open(event)
                case Adjustment():
                    self.adjust(event)
                case GuestLeft():
                    self.forget(event.player)
                case Season():
                    self.begin(event)
                case RulesChange():
                    self.system.change(self.changes[event.position])
                    self.tiers = self.tiers if event.tiers is None else event.tiers
        self.pass_time(last_day)

    def pass_time(self, day):
        for standing in self.standings.values():
            self.system.pass_days(standing, day - self.day)
        self.day = day

    def standing(self, person, category):
        """The one that they have, or else the one with which they would begin."""
        if (person, category) in self.standings:
            return self.standings[person, category]
        others = {other: standing for (owner, other), standing in self.standings.items() if owner == person}
        return self.system.first_standing(self.day, category, others)

    def is_rated(self, person):
        return person not in self.guests or self.system.rates_guests

    def play(self, game):
        category = self.system.category_of(game)
        sides = self.rated_sides(game, category)
        if len(sides) < 2 or not self.system.rates(game):
            return
        # Everyone is rated from their standing before it.
        after = self.rate(game, sides, last=[side for side in sides if all(seat.left for seat in side.seats)])
        for side in sides:
            if any(seat.left for seat in side.seats):
                after |= self.rate_leavers(game, sides, side)
        for side in sides:
            for seat in side.seats:
                if seat.person:
                    part = self.part_taken_back(seat, side, sides, after[seat].rating - seat.standing.rating)
                    self.post(seat.person, category, taken_back(seat.standing, after[seat], part), game, sides)

    def rate(self, game, sides, last=()):
        """With some sides put `last`, a game has places and no margin."""
        if last:
            game = replace(game, scores=None, margin=None)
            bottom = min(side.result for side in sides) - 1
            sides = [Side(side.seats, bottom) if side in last else side for side in sides]
        return self.system.rate(game, sides)

    def rate_leavers(self, game, sides, side):
        """With their shares at 1, each takes the lower of the game as sent and the game with their side put last."""
        in_full = {seat: changed(seat, share=1) for seat in side.seats if seat.left}
        own = Side([in_full.get(seat, seat) for seat in side.seats], side.result)
        sides = [own if each is side else each for each in sides]
        tries = self.rate(game, sides, last=[own]), self.rate(game, sides)
        return {
            seat: min((after[full] for after in tries), key=lambda each: each.rating) for seat, full in in_full.items()
        }

    def part_taken_back(self, seat, side, sides, change):
        """Of a player's change in a game."""
        party = [mate for mate in but(seat, side.seats) if seat.party and mate.party == seat.party]
        if change > 0:
            return 1 if any(mate.cheats for mate in party) else 0
        if change == 0 or seat.left:
            return 0
        if seat.protected or any(rival.cheats for other in but(side, sides) for rival in other.seats):
            return 1
        if any(mate.left for mate in side.seats) and not any(mate.left for mate in party):
            return self.system.protection
        return 0

    def rated_sides(self, game, category):
        recorded = seats_by_side(game)
        results = game.scores or [-place for place in game.places]
        best = max(results)

        sides = []
        for seats in recorded:
            result = results[seats[0]]
            spared = {
                "spared_by_refund": len(recorded) == 2,
                "spared_by_keep_wins": len(recorded) == 2 and result < best,
            }
            if not any(self.verdicts.drops(game.players[seat], game.at, **spared) for seat in seats):
                sides.append(Side([self.seated(game, seat, category) for seat in seats], result))

        # A merge can give one person two seats. A side of stand-ins alone has no person at all.
        seats_of = Counter(person for side in sides for person in side.persons)
        return [side for side in sides if side.persons and all(seats_of[person] == 1 for person in side.persons)]

    def seated(self, game, seat, category):
        person = self.verdicts.person(game.players[seat])
        share = game.shares[seat] if game.shares else 1
        conduct = {name: values[seat] for name in ("left", "party", "protected") if (values := getattr(game, name))}
        conduct["cheats"] = bool(self.verdicts.ban_for_cheating(person, game.at))
        if (game.computers and game.computers[seat]) or not self.is_rated(person):
            return Seat(None, self.system.newcomer(self.day), share, **conduct)  # a stand-in
        return Seat(person, self.standing(person, category), share, is_guest=person in self.guests, **conduct)

    def post(self, person, category, standing, result, sides=()):
        standing.games += 1
        standing.games_in_season += 1
        standing.last_played = self.last_rated_day = result.day
        if self.system.counts_as_activity(result):
            standing.last_active = result.day
            if not any(seat.is_guest for side in sides for seat in side.seats):
                standing.games_for_listing += 1
        self.standings[person, category] = standing

    def hold(self, tournament):
        voters = [
            voter
            for voter in self.voters(tournament)
            if voter.votes >= self.system.min_votes
            and self.is_rated(voter.person)
            and not self.verdicts.drops(voter.person, tournament.at)
        ]
        seats_of = Counter(voter.person for voter in voters)
        voters = [voter for voter in voters if seats_of[voter.person] == 1]
        if len(voters) >= 2 and tournament.format != "free":
            for voter, standing in self.system.rate_tournament(tournament, voters).items():
                self.post(voter.person, None, standing, tournament)

    def voters(self, tournament):
        """Every tally counts, whenever it arrived. Figures that the tournament gives itself stand in their place."""
        agreed = defaultdict(list)
        for tally in only(Tally, self.events):
            if tally.tournament == tournament.id:
                for account, move in zip(tally.players, tally.moves, strict=True):
                    agreed[account].append(move == tally.played)

        voters = {}
        for account in [*agreed, *tournament.players]:
            person, votes = self.verdicts.person(account), agreed.get(account, [])
            agreement = 100 * sum(votes) / len(votes) if votes else 0
            voters[account] = Voter(person, self.standing(person, None), len(votes), agreement)
        for seat, account in enumerate(tournament.players):
            voter = voters[account]
            voter.team = tournament.wins[seat], tournament.draws[seat], tournament.losses[seat]
            if tournament.votes[seat] is not None:
                voter.votes, voter.agreement = tournament.votes[seat], tournament.agreements[seat]
        return voters.values()

    def open(self, opening):
        person = self.verdicts.person(opening.player)
        if not self.counts_for(person, opening):
            return
        if person != opening.player and (person, opening.category) in self.standings:
            return  # a merged account's opening never overrules what the person has
        standing = self.system.opened(opening)
        standing.games_in_season = self.standing(person, opening.category).games_in_season
        self.standings[person, opening.category] = standing

    def adjust(self, adjustment):
        person = self.verdicts.person(adjustment.player)
        standing = self.standings.get((person, adjustment.category))
        if standing and self.counts_for(person, adjustment):
            standing.rating = max(standing.rating + adjustment.points, self.system.lowest)

    def counts_for(self, person, event):
        """Of an opening or an adjustment. A ban that keeps games keeps the rating that they were played against."""
        is_dropped = self.verdicts.drops(person, event.at, spared_by_keep_wins=True, spared_by_refund=True)
        return self.is_rated(person) and not is_dropped

    def forget(self, guest):
        if guest in self.guests and (guest, None) in self.standings:
            self.standings[guest, None].rating = self.system.start

    def begin(self, season):
        if self.last_rated_day is not None:
            self.last_boards[self.season.name if self.season else "first"] = self.board(self.last_rated_day)
        self.last_rated_day = None
        rules = copy(self.system)
        for change in only(RulesChange, self.events):
            if change.at == season.at:  # new rules that come with the season hold for its start too
                rules.change(self.changes[change.position])
        rules.begin_season(season, self.standings.values())
        self.season = season
        for standing in self.standings.values():
            standing.games_in_season = 0

    def board(self, day=None):
        """Every standing but those of guests and closed accounts, by (person, category).

        Activity counts up to `day`, which is the present one unless a season has ended.
        """
        hidden = self.guests | self.verdicts.closed_accounts()
        shown = {key: each for key, each in self.standings.items() if key[0] not in hidden}
        listed = {key: each for key, each in shown.items() if self.lists(each, day or self.day)}
        latest = max((each.last_played for each in listed.values()), default=0)
        if self.system.retire_days:
            listed = {key for key, each in listed.items() if latest - each.last_played <= self.system.retire_days}
        return {
            key: Row(
                each.rating,
                each.deviation,
                each.games,
                self.level(each),
                key in listed,
                each.last_played,
            )
            for key, each in shown.items()
        }

    def context_board(self, context):
        """The rating, deviation and games of those on the board who have played in a context, and whether listed."""
        found = {}
        for (person, _), row in self.board().items():
            if offset := self.standings[person, None].offsets.get(context):
                deviation = sqrt(row.deviation**2 + offset.variance)
                found[person] = row.rating + offset.points, deviation, offset.games, row.listed
        return found

    def has_earned_a_place(self, standing):
        rules = self.system
        if rules.is_provisional(standing) or standing.games_for_listing < rules.min_games:
            return False
        return not self.season or standing.games_in_season >= self.season.placements

    def lists(self, standing, day):
        if not self.has_earned_a_place(standing):
            return False
        if not self.system.active_days:
            return True
        return standing.last_active is not None and day - standing.last_active <= self.system.active_days

    def level(self, standing):
        if self.tiers and not self.has_earned_a_place(standing):
            return None
        tiers = dict(self.tiers or self.system.levels())
        reached = [name for name in sorted(tiers, key=tiers.get) if whole(standing.rating) >= tiers[name]]
        return reached[-1] if reached else None


def taken_back(before, after, part):
    """With a part of a game's change taken back, from the rating and from the offset. All else stays."""
    if part:
        after.rating = before.rating + (1 - part) * (after.rating - before.rating)
        for context, offset in after.offsets.items():
            was = before.offsets[context].points if context in before.offsets else 0
            after.offsets[context] = changed(offset, points=was + (1 - part) * (offset.points - was))
    return after


def seats_by_side(game):
    """Seats with the same team are one side, and any other seat is a side of one."""
    sides = defaultdict(list)
    for seat in range(len(game.players)):
        team = game.teams[seat] if game.teams else None
        sides[seat if team is None else team].append(seat)
    return list(sides.values())
