"""The columns are those of FIDE's TRF16: the number in 5-8, the name in 15-47, and a round in each ten from 92."""

import pytest

from ledger import Refused


def player(number, name, *rounds):
    return f"001 {number:4} m GM {name:33} 2500 NOR {1500000 + number:11} 1990/11/30  2.0 {number:4}" + "".join(
        f"  {cell:>8}" for cell in rounds
    )


SWISS = [
    "012 Spring Open",
    "042 2026/03/13",
    "122 90 min/40 moves + 30 min + 30 sec a move",
    "132".ljust(91) + "26/03/14  26/03/15",
    player(1, "Alder, Ann", "2 w 1", "3 b =", "2 b +", "3 w W"),
    player(2, "Birch, Ben", "1 b 0", "0000 - H", "1 w -", "0000 - Z"),
    player(3, "Cedar, Cas", "0000 - U", "1 w =", "", "1 b L"),
]


@pytest.mark.parametrize(("name", "line_end"), [("t.trf", "\r"), ("t.txt", "\r\n")])
def test_a_swiss_with_byes_and_forfeits(read, name, line_end):
    assert SWISS[4][91:99] == "   2 w 1"
    found = read(line_end.join(SWISS), name)
    assert found.games == [
        ("Alder, Ann", 1, "Birch, Ben", 0),
        ("Cedar, Cas", 0.5, "Alder, Ann", 0.5),
        ("Alder, Ann", 1, "Cedar, Cas", 0),
    ]
    assert (found.times, found.skipped) == (["2026-03-14", "2026-03-15", "2026-03-15"], {"bye": 3, "forfeit": 1})
    assert [event.get("rated", True) for event in found.events] == [True, True, False]
    assert found.events[0]["clock"] == {"base": 5400, "increment": 30}


def test_rounds_with_no_dates_are_on_the_first_day(read):
    assert read("\n".join(SWISS[:3] + SWISS[4:]), "t.trf").times == ["2026-03-13"] * 3


def test_both_lines_of_a_game_must_agree(read):
    text = "\n".join(SWISS)
    assert "line 5: the two players' lines" in read(text.replace("1 b 0", "1 b 1"), "t.trf").problems[0]
    for wrong, cause in [
        ("3 b 0", "does not have this game"),
        ("1 w 0", "must have w"),
        ("1 b ?", "is not"),
    ]:
        with pytest.raises(Refused, match=f"round 1: .*{cause}"):
            read(text.replace("1 b 0", wrong), "t.trf")


def tournament(*header, rounds=()):
    dates = ["132".ljust(91) + "  ".join(rounds)] if rounds else []
    return "\n".join([*header, *dates, player(1, "Ann", "2 w 1", "2 b ="), player(2, "Ben", "1 b 0", "1 w =")])


@pytest.mark.parametrize(
    ("lines", "base", "increment"),
    [
        (["122 2 hours/40 moves + 15 min"], 7200, 0),
        (["122 2h/40 + 15min"], 7200, 0),
        (["122 1h 30min"], 5400, 0),
        (["122 1 hora y 30 minutos"], 5400, 0),
        (["122 1½ hours"], 5400, 0),
        (["122 120/40 + 60"], 7200, 0),
        (["122 40/120, 20/60"], 7200, 0),
        (["122 1h30 + 30s"], 5400, 30),
        (["122 1:30 + 30 sec"], 5400, 30),
        (["122 1,5 hours + 30 seconds a move"], 5400, 30),
        (["122 40 moves in 100 minutes, then 1 hour"], 6000, 0),
        (["122 15'+10''"], 900, 10),
        (["122 as agreed", "222 40/6000+30:900+30"], 6000, 30),
        (["222 180+2"], 180, 2),
        (["222 W300-B240"], 300, 0),
    ],
)
def test_clocks(read, lines, base, increment):
    found = read(tournament("042 2025/03/14", *lines), "t.trf")
    assert found.events[0]["clock"] == {"base": base, "increment": increment}


@pytest.mark.parametrize(
    ("header", "rounds", "days"),
    [
        (["042 2025/03/14", "052 2025/03/15"], ["14/03/25", "15/03/25"], ["2025-03-14", "2025-03-15"]),
        (["042 14.03.2025"], ["03/14/25", "03/15/25"], ["2025-03-14", "2025-03-15"]),
        (["042 2025/04/03"], ["03.04.25", "04.04.25"], ["2025-04-03", "2025-04-04"]),
        (["042 1999/03/01"], ["99/03/01", "99/03/02"], ["1999-03-01", "1999-03-02"]),
        (["042 14/03/25", "052 16/03/25"], [], ["2025-03-14", "2025-03-14"]),
        ([], ["14/03/25", "15/03/25"], ["2025-03-14", "2025-03-15"]),
        ([], ["14/03/25", "14/03/26"], ["2014-03-25", "2014-03-26"]),
    ],
)
def test_rounds_are_read_so_that_they_fit_the_tournament(read, header, rounds, days):
    assert read(tournament(*header, rounds=rounds), "t.trf").times == days


def test_dates_that_fit_in_two_ways_are_a_question(read):
    text = tournament("042 03/04/2025", "052 04/04/2025", rounds=["03/04/25", "04/04/25"])
    with pytest.raises(Refused, match="day-first or month-first"):
        read(text, "t.trf")
    assert read(text, "t.trf", date_order="month-first").times == ["2025-03-04", "2025-04-04"]


def test_a_round_far_outside_the_tournament_is_bad(load):
    text = tournament("042 2025/03/14", "052 2025/03/15", rounds=["25/03/14", "24/03/15"])
    with pytest.raises(Refused, match="round 2 is dated 24/03/15, far outside the tournament's dates"):
        load([], "t.trf", header=text)
    postponed = load([], "t.trf", header=text.replace("24/03/15", "25/03/20"))
    assert list(postponed.remarks()) == ["In a round that is dated outside the tournament's dates: 1 game."]
