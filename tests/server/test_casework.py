from tests.server.calls import ok, post, problem
from tests.support import pool, win


def test_a_case_is_worked_over_http_and_only_admins_hear_of_a_clearing(closed_site):
    admin, reader = closed_site.admin, closed_site.reader
    closed_site.ledger.append([pool(name="cases"), *(win("head", "helper", pool="cases") for _ in range(12))])

    def games_in_evidence():
        return [len(row["played"]) for row in ok(admin.get("/v1/players/head/case"))["rows"]]

    assert games_in_evidence() == [12]
    ok(admin.post("/v1/players/head/void?opponent=helper&dry_run=true"))
    assert games_in_evidence() == [12]
    voided = ok(admin.post("/v1/players/head/void?opponent=helper&note=Thrown"))
    assert (len(voided["positions"]), games_in_evidence()) == (12, [])
    problem(admin.post("/v1/players/head/void?opponent=helper"), 422)
    ok(admin.post(f"/v1/verdicts/{voided['position']}/undo"))
    assert games_in_evidence() == [12]

    before = closed_site.ledger.position
    ok(post(admin, {"type": "clear", "player": "head", "note": "Only coaching"}))
    assert games_in_evidence() == []
    cleared = [row for row in ok(admin.get("/v1/cases"))["cleared"] if row["player"] == "head"]
    assert [(row["by"], row["note"]) for row in cleared] == [("admin", "Only coaching")]
    for path in ("/v1/players/head", "/v1/players/head/statement", f"/v1/corrections?after={before}"):
        told = str(ok(reader.get(path)))
        assert "clear" not in told
        assert "coaching" not in told
