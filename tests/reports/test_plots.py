from pathlib import Path
from xml.etree import ElementTree

import pytest

from ledger import NotFound, Refused
from tests.support import opening, pool, win


def texts(path):
    return ["".join(node.itertext()) for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_a_rating_is_a_line_of_steps_and_names_stay_text(ledger):
    names = ["<script>$\\frac$", "_李"]
    ledger.append([pool(), win(*names, "2024-03-01"), win(*names, "2024-03-05")])
    rows = ledger.plot_rating(names, "r.svg").filter(player=names[0])
    assert [(at.day, round(rating)) for at, rating in rows.select("at", "rating").rows()] == [
        (1, 1500),
        (1, 1516),
        (5, 1531),
        (5, 1531),
    ]
    assert set(names) <= set(texts("r.svg"))
    assert "PolyCollection" not in Path("r.svg").read_text()


def test_each_category_has_a_panel_with_its_band(ledger):
    ledger.append([pool("csr"), win("a", "b", category="blitz"), win("a", "b", category="rapid")])
    assert ledger.plot_rating("a", "r.svg")["deviation"][:2].to_list() == pytest.approx([350, 290.525], abs=0.001)
    assert {"blitz", "rapid"} <= set(texts("r.svg"))
    assert Path("r.svg").read_text().count("PolyCollection_") == 2


def test_decay_is_drawn_as_it_happened(ledger):
    ledger.append([pool("decay-elo"), opening("a", 500, at="2020-01-01")])
    rows = ledger.plot_rating("a", "r.png", at="2024-01-01")
    assert {rating for at, rating in rows.select("at", "rating").rows() if at.year == 2022} == {0}
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")


def test_the_distribution_and_the_calibration_say_what_they_show(ledger):
    ledger.append([pool(), win("a", "b"), win("rude", "c")])
    ledger.ban("rude", reason="abuse")
    assert ledger.plot_distribution("d.svg")["rating"].to_list() == [1484, 1484, 1516]
    assert "3 players, median 1484" in texts("d.svg")
    ledger.plot_calibration(ledger.backtest(params={"k": [8, 16]}), "c.svg")
    assert {"elo k=8 (log loss 0.6931)", "elo k=16 (log loss 0.6931)"} <= set(texts("c.svg"))


@pytest.mark.parametrize(
    ("into", "when", "cause"),
    [("r.jpg", {}, ".svg or .png"), ("link.svg", {}, "is the ledger"), ("r.svg", {"at": "2020-01-01"}, "no rated")],
)
def test_what_cannot_be_drawn_says_why(ledger, into, when, cause):
    ledger.append([pool(), win("a", "b")])
    Path("link.svg").symlink_to("ledger.db")
    with pytest.raises((Refused, NotFound), match=cause):
        ledger.plot_rating("a", into, **when)
    assert not list(Path().glob("r.*"))
