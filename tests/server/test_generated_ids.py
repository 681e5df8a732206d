"""An id that an import generated is a hash of names. Nobody but an admin may check a guess against one."""

import pytest

from ledger import Ledger, NotFound
from ledger.audience import seen_by
from ledger.importers.options import ImportOptions, Upload
from projections.events.generated_ids import is_generated
from tests.server.calls import ok, post, problem
from tests.support import win

PGN = '[Date "2024.01.08"]\n[White "{name}"]\n[Black "bo"]\n[Result "1-0"]\n\n1. e4 1-0\n'
FILES = {
    "ratings.csv": ("player,rating\n{name},1600", {"openings": True, "date": "2024-01-01"}),
    "results.csv": ("date,winner,loser,score\n2024-01-05,{name},bo,3-1", {}),
    "prefixed.csv": ("date,winner,loser\n2024-01-07,{name},bo", {"id_prefix": "cup-"}),
    "games.pgn": (PGN, {}),
}


def import_all(ledger, pool, name):
    files = [(Upload(file, text.format(name=name).encode()), options) for file, (text, options) in FILES.items()]
    return [ledger.import_files([file], ImportOptions(pool=pool, new_pool=True, **how)) for file, how in files]


def ids_in(ledger, pool):
    return {row["id"]: row["position"] for row in ledger.log(types=["game", "opening"]).rows if row["pool"] == pool}


@pytest.mark.parametrize("role", ["reader", "public"])
def test_others_know_such_a_game_by_its_position(ledger, role):
    import_all(ledger, "p", "Ana")
    ledger.erase("Ana")
    ids = ids_in(ledger, "p")
    assert list(map(is_generated, ids)) == [True] * 4
    assert [row.event for row in ledger.history("bo").rows] == list(ids)[1:]
    shown = [row.event for row in seen_by(ledger, role).history("bo").rows]
    assert shown == [f"@{position}" for position in list(ids.values())[1:]]


def test_a_reader_finds_nothing_by_a_right_guess(ledger):
    import_all(ledger, "p", "Ana")
    reader, (id, position) = seen_by(ledger, "reader"), list(ids_in(ledger, "p").items())[1]
    with pytest.raises(NotFound):
        reader.game(id)
    assert reader.game(f"@{position}").rows[0].after == ledger.game(id).rows[0].after
    ledger.void(f"@{position}", pool="p")
    assert ledger.game(id).rows == []


def test_a_service_gets_the_same_answer_for_a_right_guess_and_a_wrong_one(closed_site, own_pool):
    with Ledger("guesses.db") as guesses:
        for name in ("Anastasia", "Annabel"):
            import_all(guesses, name, name)
        right, wrong = (list(ids_in(guesses, name)) for name in ("Anastasia", "Annabel"))
    import_all(closed_site.ledger, own_pool, "Anastasia")
    closed_site.ledger.erase("Anastasia")
    for id in right:
        problem(post(closed_site.admin, win("cy", "bo", pool=own_pool, id=id)), 409)
    games = [win("cy", "bo", pool=own_pool, id=id) for id in (*right, *wrong)]
    answers = [problem(post(closed_site.service, game), 403) for game in games]
    assert all(answer == answers[0] for answer in answers)
    ok(post(closed_site.service, win("cy", "bo", pool=own_pool, id="2024-01-05-final")))


def test_old_files_stay_duplicates_after_an_erasure_in_a_restored_ledger(ledger, tmp_path):
    import_all(ledger, "p", "Ana")
    ledger.erase("Ana")
    (export := tmp_path / "export.jsonl").write_bytes(b"".join(ledger.export()))
    with Ledger("restored.db") as restored, export.open("rb") as lines:
        restored.restore(lines)
        assert [(each.appended, each.duplicates) for each in import_all(restored, "p", "Ana")] == [(0, 1)] * 4
        assert "Ana" not in restored.player_names()
