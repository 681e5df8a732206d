"""The nine rating systems, for reference.py, as docs/systems.md states them.

A class's plain attributes are its parameters, with their defaults. Its `rate` takes the sides of a game, and gives each
seat's new standing.
"""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import ceil, copysign, erfc, exp, floor, inf, log, log2, pi, sqrt
from statistics import mean


@dataclass(frozen=True)
class Offset:
    """How much stronger a player is in one context."""

    points: float
    variance: float
    games: int


@dataclass
class Standing:
    rating: float
    deviation: float | None
    volatility: float | None
    last_played: int  # a day
    last_active: int | None = None  # the same, but for games that do not count toward being listed
    games: int = 0
    games_for_listing: int = 0
    games_in_season: int = 0
    peak: float | None = None
    offsets: dict[str, Offset] = field(default_factory=dict)  # by context


@dataclass(eq=False)
class Seat:
    person: int | None  # a stand-in is nobody
    standing: Standing
    share: float
    is_guest: bool = False
    left: bool = False
    party: str | None = None
    protected: bool = False
    cheats: bool = False  # and is still seated


@dataclass(eq=False)
class Side:
    seats: list[Seat]
    result: float  # the higher beats the lower

    @property
    def persons(self):
        return [seat.person for seat in self.seats if seat.person]

    @property
    def size(self):
        return sum(seat.share for seat in self.seats)

    def part(self, seat):
        return seat.share / self.size

    def score_against(self, other):
        return (1 + sign(self.result - other.result)) / 2


@dataclass(eq=False)
class Voter:
    person: int
    standing: Standing
    votes: int
    agreement: float
    team: tuple[int, int, int] = (0, 0, 0)  # wins, draws and losses


def sign(number):
    return (number > 0) - (number < 0)


def whole(number):
    """Halves go away from zero."""
    return copysign(floor(abs(number) + 0.5), number)


def within(low, number, high):
    return max(low, min(number, high))


def but(one, everyone):
    return [other for other in everyone if other is not one]


class System:
    """What holds unless a system says otherwise."""

    start = 1500
    start_deviation = None
    start_volatility = None
    advantage = 0
    outnumber = 0
    min_games = 0
    active_days = 0
    retire_days = 0
    protection = 1

    contexts = ()
    earlier_levels = ()  # those of the system that the pool had before
    lowest = -inf
    rates_guests = False
    rounded = staticmethod(float)  # what is done to each change

    def __init__(self, params):
        self.change(params)

    def change(self, params):
        vars(self).update(params)

    def newcomer(self, day):
        return Standing(self.start, self.start_deviation, self.start_volatility, last_played=day)

    def first_standing(self, day, category, other_categories):
        return self.newcomer(day)

    def opened(self, opening):
        return Standing(
            opening.rating,
            opening.deviation if self.start_deviation else None,
            opening.volatility or self.start_volatility,
            last_played=opening.day,
            last_active=opening.day,
            games=opening.games,
            games_for_listing=opening.games,
        )

    def pass_days(self, standing, days):
        pass

    def begin_season(self, season, standings):
        lost = 1 - Fraction(str(season.keep))  # so that an exact half stays exact
        for standing in standings:
            standing.rating += self.rounded(Fraction(self.start - standing.rating) * lost)
            if standing.deviation and season.deviation:
                standing.deviation = max(standing.deviation, min(season.deviation, self.start_deviation))

    def category_of(self, game):
        return None

    def rates(self, game):
        return not game.unrated

    def counts_as_activity(self, result):
        return True

    def is_provisional(self, standing):
        return False

    def levels(self):
        return dict(self.earlier_levels)

    def side_ratings(self, game, sides):
        ratings = {}
        for side in sides:
            ratings[side] = sum(side.part(seat) * seat.standing.rating for seat in side.seats)
            ratings[side] += self.outnumber * log2(side.size)
        if len(sides) == 2 and not game.neutral:
            ratings[sides[0]] += self.advantage
        return ratings


def moved(seat, change):
    return replace(seat.standing, rating=seat.standing.rating + change, offsets=dict(seat.standing.offsets))


# Elo and its kin


def elo_expected(gap, scale):
    return 1 / (1 + 10 ** (-gap / scale))


class Elo(System):
    k, scale = 32, 400
    retire_days = 730

    def rate(self, game, sides):
        ratings, after = self.side_ratings(game, sides), {}
        for side in sides:
            surprise = mean(
                side.score_against(other) - elo_expected(ratings[side] - ratings[other], self.scale)
                for other in but(side, sides)
            )
            for seat in side.seats:
                after[seat] = moved(seat, seat.share * game.weight * self.k * surprise)
        return after


@dataclass
class Series:
    """A run of games between two players, from the side of the one with the lower number."""

    k: float
    expected: float
    latest: int  # the moment of its last game
    games: int = 0
    points: float = 0

    def paid(self):
        if not self.games:
            return 0
        multiplier = 2 - 2 ** (1 - self.games)
        return whole(self.k * multiplier * (self.points - self.games * self.expected) / self.games)


class DecayElo(System):
    start, scale = 0, 400
    k, k_middle, k_high = 32, 24, 16
    middle_from, high_from = 2100, 2400
    series_minutes = 60
    decay_divisor = 125_000

    lowest = 0
    rounded = staticmethod(whole)

    def __init__(self, params):
        super().__init__(params)
        self.series = {}  # by pair

    def pass_days(self, standing, days):
        for _ in range(days):
            standing.rating = max(0, standing.rating - ceil(standing.rating**2 / self.decay_divisor))

    def begin_season(self, season, standings):
        super().begin_season(season, standings)
        self.series.clear()

    def rate(self, game, sides):
        side, other_side = sorted(sides, key=lambda each: each.persons)
        (one,), (other,) = side.seats, other_side.seats
        series = self.series.get((one.person, other.person))
        if not series or game.at - series.latest > self.series_minutes * 60_000_000:
            series = self.new_series(one.standing.rating, other.standing.rating, game.at)
            self.series[one.person, other.person] = series

        paid_before = series.paid()
        series.latest = game.at
        series.games += 1
        series.points += side.score_against(other_side)
        change = series.paid() - paid_before
        return {
            one: moved(one, max(change, -one.standing.rating)),
            other: moved(other, max(-change, -other.standing.rating)),
        }

    def new_series(self, rating, other, at):
        k = by_rating(max(rating, other), self, self.k, self.k_middle, self.k_high)
        return Series(k, elo_expected(rating - other, self.scale), at)


def by_rating(rating, rules, low, middle, high):
    if rating >= rules.high_from:
        return high
    return middle if rating >= rules.middle_from else low


class Linear(System):
    k, divisor = 21, 36
    max_change, max_draw_change = 42, 21
    guest_k, guest_divisor = 80, 5
    min_games, active_days = 20, 14
    knight_from, rook_from, queen_from, king_from, golden_from = 1500, 1800, 2100, 2400, 3000

    rates_guests = True
    rounded = staticmethod(whole)

    def rate(self, game, sides):
        (one,), (other,) = (side.seats for side in sides)
        outcome = sign(sides[0].result - sides[1].result)
        return {one: moved(one, self.gain(one, other, outcome)), other: moved(other, self.gain(other, one, -outcome))}

    def gain(self, seat, opponent, outcome):
        gap = opponent.standing.rating - seat.standing.rating
        if seat.is_guest == opponent.is_guest:
            most = self.max_change if outcome else self.max_draw_change
            change = within(-most, self.k * outcome + gap / self.divisor, most)
        elif seat.is_guest:
            change = self.guest_k * outcome + gap / self.guest_divisor
        else:
            change = 0
        return 0 if change * outcome < 0 else whole(change)  # a winner never loses, and a loser never gains

    def counts_as_activity(self, result):
        return not result.tournament_game

    def levels(self):
        names = ["knight", "rook", "queen", "king", "golden"]
        return {"pawn": -inf} | {name: getattr(self, f"{name}_from") for name in names}


class Nsa(System):
    start, slope = 1000, 0.0031879
    k, k_middle, k_high = 30, 24, 15
    veteran_k, veteran_k_middle, veteran_k_high = 20, 16, 10
    middle_from, high_from, veteran_games = 1800, 2000, 50
    min_games = 10

    rounded = staticmethod(whole)

    def rate(self, game, sides):
        ratings, after = self.side_ratings(game, sides), {}
        for side in sides:
            (seat,), others = side.seats, but(side, sides)
            surprise = sum(
                side.score_against(other) - 1 / (1 + exp(self.slope * (ratings[other] - ratings[side])))
                for other in others
            )
            change = round(self.k_of(seat.standing) * surprise / len(others), 9)  # so that an exact half stays one
            after[seat] = moved(seat, whole(change))
        return after

    def k_of(self, standing):
        if standing.games >= self.veteran_games:
            return by_rating(standing.rating, self, self.veteran_k, self.veteran_k_middle, self.veteran_k_high)
        return by_rating(standing.rating, self, self.k, self.k_middle, self.k_high)


# Glicko-2 and its kin


@dataclass
class Comparison:
    rating: float  # the opponent's, as is the deviation
    deviation: float
    score: float
    weight: float


class Glicko2(System):
    start_deviation, start_volatility = 350, 0.06
    min_deviation, max_deviation, max_volatility = 45, 350, 0.1
    tau, scale, tolerance = 0.5, 173.7178, 0.000001
    provisional_above = 110
    period_days = 30
    retire_days = 730

    def is_provisional(self, standing):
        return standing.deviation > self.provisional_above

    def rate(self, game, sides):
        ratings, after = self.side_ratings(game, sides), {}
        deviations = {
            side: sqrt(sum(side.part(seat) * seat.standing.deviation**2 for seat in side.seats)) for side in sides
        }
        for side in sides:
            for seat in side.seats:
                comparisons = [
                    Comparison(
                        seat.standing.rating + ratings[other] - ratings[side],
                        deviations[other],
                        side.score_against(other),
                        seat.share * game.weight / (len(sides) - 1),
                    )
                    for other in but(side, sides)
                ]
                after[seat] = self.step(seat.standing, comparisons, game.day)
        return after

    def step(self, standing, comparisons, day):
        """The numbered steps are those of Glickman's "Example of the Glicko-2 system"."""
        idle_growth = (standing.volatility * self.scale) ** 2 * (day - standing.last_played) / self.period_days
        phi = min(self.max_deviation, sqrt(standing.deviation**2 + idle_growth)) / self.scale  # 2

        information = surprise = 0
        for each in comparisons:  # 3 and 4
            g = 1 / sqrt(1 + 3 * (each.deviation / self.scale) ** 2 / pi**2)
            expected = 1 / (1 + exp(-g * (standing.rating - each.rating) / self.scale))
            information += each.weight * g**2 * expected * (1 - expected)
            surprise += each.weight * g * (each.score - expected)
        v = 1 / information

        volatility = min(self.max_volatility, self.new_volatility(standing.volatility, phi, v, v * surprise))  # 5
        phi = 1 / sqrt(1 / (phi**2 + volatility**2) + 1 / v)  # 6 and 7
        return replace(
            standing,
            rating=standing.rating + self.scale * phi**2 * surprise,
            deviation=within(self.min_deviation, self.scale * phi, self.max_deviation),
            volatility=volatility,
        )

    def new_volatility(self, volatility, phi, v, delta):
        """Finds the root of f by the Illinois method."""
        old = log(volatility**2)

        def f(x):
            total = phi**2 + v + exp(x)
            return exp(x) * (delta**2 - total) / (2 * total**2) - (x - old) / self.tau**2

        a = old
        if delta**2 > phi**2 + v:
            b = log(delta**2 - phi**2 - v)
        else:
            b = old - self.tau
            while f(b) < 0:
                b -= self.tau
        f_a, f_b = f(a), f(b)
        while abs(b - a) > self.tolerance:
            c = a + (a - b) * f_a / (f_b - f_a)
            if f(c) * f_b <= 0:
                a, f_a = b, f_b
            else:
                f_a /= 2
            b, f_b = c, f(c)
        return exp(a / 2)


CATEGORIES = ["bullet", "blitz", "rapid", "classical", "correspondence"]


class Csr(Glicko2):
    advantage = 35
    period_days, retire_days = 1, 0
    moves, blitz_from, rapid_from, classical_above = 40, 180, 480, 1500
    seed_games, seed_deviation, seed_two_steps, seed_far = 5, 250, 0.5, 0.25
    floor_below_peak, floor_step, min_floor = 400, 100, 100

    def rates(self, game):
        return not game.unrated and game.variant in (None, "standard")

    def category_of(self, game):
        if game.category:
            return game.category
        if game.days:
            return "correspondence"
        length = inf if game.base is None else game.base + self.moves * (game.increment or 0)
        if length < self.blitz_from:
            return "bullet"
        if length < self.rapid_from:
            return "blitz"
        return "rapid" if length <= self.classical_above else "classical"

    def first_standing(self, day, category, other_categories):
        total = weights = 0
        for other, standing in other_categories.items():
            if standing.games >= self.seed_games:
                steps = abs(CATEGORIES.index(other) - CATEGORIES.index(category))
                weight = {1: 1, 2: self.seed_two_steps}.get(steps, self.seed_far) / standing.deviation**2
                total += weight * standing.rating
                weights += weight
        if not weights:
            return self.newcomer(day)
        return replace(self.newcomer(day), rating=total / weights, deviation=self.seed_deviation)

    def opened(self, opening):
        standing = replace(super().opened(opening), peak=opening.peak)
        self.raise_peak(standing)
        return standing

    def begin_season(self, season, standings):
        super().begin_season(season, standings)
        if season.keep < 1:
            for standing in standings:
                standing.peak = None

    def step(self, standing, comparisons, day):
        after = super().step(standing, comparisons, day)
        after.rating = max(after.rating, min(self.floor(standing), standing.rating))  # the floor lifts nobody
        self.raise_peak(after)
        return after

    def floor(self, standing):
        if standing.peak is None:
            return self.min_floor
        return max(self.min_floor, (standing.peak - self.floor_below_peak) // self.floor_step * self.floor_step)

    def raise_peak(self, standing):
        if not self.is_provisional(standing) and (standing.peak is None or standing.rating > standing.peak):
            standing.peak = whole(standing.rating)


class Tsr(Glicko2):
    period_days, retire_days = 1, 0
    min_votes, draw_margin = 10, 1
    field_weight, team_weight, max_opponents = 4, 1, 200

    def rate_tournament(self, tournament, voters):
        after = {}
        for voter in voters:
            others = but(voter, voters)
            comparisons = self.with_the_field(voter, others) + self.of_the_team(voter, others)
            after[voter] = self.step(voter.standing, comparisons, tournament.day)
        return after

    def with_the_field(self, voter, others):
        if len(others) > self.max_opponents:
            ranked = sorted(others, key=lambda each: (each.agreement, each.standing.rating, each.standing.deviation))
            places = [(2 * k + 1) * len(ranked) // (2 * self.max_opponents) for k in range(int(self.max_opponents))]
            others = [ranked[int(place)] for place in places]

        comparisons = []
        for other in others:
            lead = round(voter.agreement - other.agreement, 9)  # so that 64.1 less 63.1 is 1
            score = 0.5 if abs(lead) <= self.draw_margin else (1 + sign(lead)) / 2
            weight = self.field_weight / len(others)
            comparisons.append(Comparison(other.standing.rating, other.standing.deviation, score, weight))
        return comparisons

    def of_the_team(self, voter, others):
        wins, draws, losses = voter.team
        if not (games := wins + draws + losses):
            return []
        rating = mean(other.standing.rating for other in others)
        deviation = mean(other.standing.deviation for other in others)
        return [Comparison(rating, deviation, (wins + draws / 2) / games, self.team_weight)]


# The Gaussian systems


def normal_density(x):
    return exp(-(x**2) / 2) / sqrt(2 * pi)


def normal_distribution(x):
    return erfc(-x / sqrt(2)) / 2


@dataclass
class Evidence:
    """What one other side says of this one."""

    slope: float
    curvature: float
    closeness: float
    c: float


class Bayes(System):
    start_deviation, luck = 200, 200
    drift, half_life = 4, 0
    margin_points, margin_power = 0, 0.65
    learning = 0
    context_deviation = 60
    revision = 2
    min_games, retire_days = 5, 730

    def pass_days(self, standing, days):
        variance = standing.deviation**2
        if self.half_life:
            k = 2 ** (-days / self.half_life)
            standing.rating += (1 - k) * (self.start - standing.rating)
            grown = k**2 * variance + self.drift**2 * (1 - k**2) * self.half_life / log(4)
        else:
            grown = variance + self.drift**2 * days
        standing.deviation = sqrt(min(grown, max(variance, self.start_deviation**2)))

    def rate(self, game, sides):
        ratings, after = self.side_ratings(game, sides), {}
        for side in sides:
            ratings[side] += sum(side.part(seat) * self.offset(seat, game).points for seat in side.seats)
        spreads = {side: self.spread(side, game) for side in sides}
        for side in sides:
            evidence = [
                self.evidence(game, sides, side, other, ratings[side] - ratings[other], spreads)
                for other in but(side, sides)
            ]
            slope, curvature = self.summed(evidence, spreads[side])
            if self.revision == 2:
                scores = {side.score_against(other) for other in but(side, sides)}
                is_one_way = scores in ({0}, {1}) and not self.is_measured(game)
                slope, curvature = self.limited(slope, curvature, evidence, spreads[side], is_one_way)
            for seat in side.seats:
                variance = seat.standing.deviation**2
                reach = side.part(seat) * variance
                experience = self.learning * 0.05 * 0.95**seat.standing.games
                after[seat] = moved(seat, reach * slope + experience)
                after[seat].deviation = sqrt(variance - reach**2 * curvature)
                if game.context in self.contexts:
                    offset = self.offset(seat, game)
                    reach = side.part(seat) * offset.variance
                    after[seat].offsets[game.context] = Offset(
                        offset.points + reach * slope, offset.variance - reach**2 * curvature, offset.games + 1
                    )
        return after

    def offset(self, seat, game):
        if game.context not in self.contexts:
            return Offset(0, 0, 0)
        return seat.standing.offsets.get(game.context, Offset(0, self.context_deviation**2, 0))

    def spread(self, side, game):
        spread = 0
        for seat in side.seats:
            variance = seat.standing.deviation**2 + self.offset(seat, game).variance
            spread += side.part(seat) ** 2 * (variance + self.luck**2 / game.weight)
        return spread

    def begin_season(self, season, standings):
        super().begin_season(season, standings)
        for standing in standings:
            for context, offset in standing.offsets.items():
                standing.offsets[context] = replace(offset, points=season.keep * offset.points)

    def is_measured(self, game):
        return self.margin_points and (game.scores or game.margin is not None)

    def evidence(self, game, sides, side, other, gap, spreads):
        c = sqrt(spreads[side] + spreads[other])
        u, s = gap / c, side.score_against(other)
        if self.is_measured(game) or (self.revision == 1 and s == 0.5 and len(sides) == 2):
            lead = side.result - other.result
            if game.margin is not None:
                lead = game.margin if side is sides[0] else -game.margin
            seen = sign(lead) * abs(lead) ** self.margin_power * self.margin_points
            return Evidence(within(-5, (seen - gap) / c, 5) / c, 1 / c**2, 1, c)

        closeness = 4 * normal_distribution(u) * normal_distribution(-u) if self.revision == 2 else 1
        if s == 0.5 and len(sides) > 2:
            return Evidence(0, 0, closeness, c)
        win, loss = (normal_density(x) / normal_distribution(x) for x in (u, -u))
        slope = (s * win - (1 - s) * loss) / c
        curvature = (s * win * (win + u) + (1 - s) * loss * (loss - u)) / c**2
        return Evidence(slope, curvature, closeness, c)

    def summed(self, evidence, spread):
        """The comparisons share this side's luck, as far as they were open."""
        slope = curvature = 0
        for each in evidence:
            counts = 1 / (1 + sum(other.closeness for other in but(each, evidence)) * spread / each.c**2)
            slope += counts * each.slope
            curvature += counts * each.curvature
        return slope, curvature

    def limited(self, slope, curvature, evidence, spread, is_one_way):
        steepest = max(abs(each.slope) for each in evidence)
        if abs(slope) > 2 * steepest:
            part = 2 * steepest / abs(slope)
            slope, curvature = part * slope, part * curvature
        if is_one_way:
            slope = sign(slope) * max(abs(slope), steepest)
        return slope, min(curvature, 1 / spread)


class WengLin(System):
    """Algorithm 4 (Plackett-Luce) of Weng and Lin, "A Bayesian Approximation Method for Online Ranking", 2011."""

    start_deviation, luck, game_drift = 500, 250, 5
    retire_days = 730

    def rate(self, game, sides):
        variances = {side: sum(map(self.variance, side.seats)) for side in sides}
        c = sqrt(sum(variance + self.luck**2 for variance in variances.values()))
        strengths = {side: exp(sum(seat.standing.rating for seat in side.seats) / c) for side in sides}

        after = {}
        for side in sides:
            omega = delta = 0
            for rival in sides:
                if rival.result >= side.result:
                    # The chance that this side would come first among those who were left at the rival's place.
                    chance = strengths[side] / sum(strengths[each] for each in sides if each.result <= rival.result)
                    tied = sum(each.result == rival.result for each in sides)
                    omega += ((rival is side) - chance) / tied
                    delta += chance * (1 - chance) / tied
            gamma = sqrt(variances[side]) / c
            for seat in side.seats:
                variance = self.variance(seat)
                after[seat] = moved(seat, variance / c * omega)
                after[seat].deviation = sqrt(variance * max(1 - gamma * variance / c**2 * delta, 0.0001))
        return after

    def variance(self, seat):
        return seat.standing.deviation**2 + self.game_drift**2


SYSTEMS = {
    "csr": Csr,
    "tsr": Tsr,
    "decay-elo": DecayElo,
    "linear": Linear,
    "nsa": Nsa,
    "glicko2": Glicko2,
    "elo": Elo,
    "bayes": Bayes,
    "weng-lin": WengLin,
}
