"""Results that are dated far from the rest of their pool."""

from datetime import date, timedelta

from ledger.admission.outliers import outliers_in_words
from tests.support import pool, win


def games(first, count, days_apart=1):
    days = (date.fromisoformat(first) + timedelta(days_apart * number) for number in range(count))
    return [win("a", "b", str(day), id=f"g{day}") for day in days]


def years(receipt):
    return [outlier.day.year for outlier in receipt.outliers]


def test_each_cluster_of_a_batch_is_pointed_out(ledger):
    same_day = [win("a", "b", "2014-05-01", id=id) for id in "xy"]
    receipt = ledger.append([pool(), *games("2024-03-01", 6), *games("2004-03-01", 5), *same_day])
    assert years(receipt) == [2004] * 5 + [2014] * 2
    assert list(outliers_in_words(receipt.outliers)) == [
        "g2004-03-01, g2004-03-02, g2004-03-03 and 2 more are dated 2004-03-01 to 2004-03-05,"
        " over a year from the rest of p. Is that right?",
        "x, y are dated 2014-05-01, over a year from the rest of p. Is that right?",
    ]


def test_stored_mistakes_hide_no_new_one_until_they_are_ten(ledger):
    ledger.append([pool(), *games("2024-03-01", 300)])
    assert [years(ledger.append(game)) for game in games("2004-03-01", 11)] == [[2004]] * 10 + [[]]


def test_a_batch_that_outnumbers_its_pool_is_pointed_out_and_a_long_history_is_not(ledger):
    ledger.append([pool(), *games("2024-03-01", 2)])
    assert years(ledger.append(games("2004-03-01", 120))) == [2004] * 100
    assert years(ledger.append(games("1990-01-01", 120, days_apart=7))) == []


def test_a_yearly_match_and_play_that_resumes_today_are_not_odd(ledger):
    ledger.append(pool())
    assert [years(ledger.append(game)) for game in games("2001-06-01", 6, days_apart=365)] == [[]] * 6
    assert years(ledger.append(win("a", "b", None))) == []


def test_only_results_that_stand_and_are_near_vouch_for_a_new_one(ledger):
    ledger.append([pool(), *games("2004-03-01", 30), *(mistakes := games("2014-03-01", 10))])
    assert years(ledger.append(win("a", "b", "2015-02-01"))) == []
    assert years(ledger.append(win("a", "b", "2016-03-01"))) == [2016]
    ledger.void(*(game["id"] for game in mistakes))
    assert years(ledger.append(win("a", "b", "2014-04-01"))) == [2014]
