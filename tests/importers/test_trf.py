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
