"""Every route and page, for every role and at every position, searched for secrets that were planted in the ledger."""

import re
from itertools import product
from types import SimpleNamespace

import pytest
from starlette.routing import Route

from ledger import Ledger
from ledger.audience import seen_by
from ledger.importers.options import ImportOptions, Upload
from ledger.server.app import create_app
from projections.errors import Forbidden
from tests.server.calls import ok, problem
from tests.server.console.pages import signed_in, words
from tests.serving import Server
from tests.support import DAY, pool, run, win

# Each secret has a prefix that says who may not see it.
KID, CHEAT, TWIN, ALIAS = "shut-kid", "shut-cheat", "shut-twin", "shut-alias"
ALT, OLD = "link-alt", "link-old"
GENERATED = r"\d{4}-\d\d-\d\d-[0-9a-f]{16}"  # the hash in an id that an import made
FROM_KEYS = rf"judge-\w+|{GENERATED}"
FROM_LIMITED_KEYS = rf"{FROM_KEYS}|other-\w+"
FROM_THE_PUBLIC = rf"{FROM_KEYS}|shut-\w+|link-\w+|cheating|underage|ban of|merge of"


def _tournament():
    agreements = {KID: 90, CHEAT: 80, "ana": 70, ALT: 60, "bo": 50}
    seats = [{"id": name, "agreement": share, "votes": 20, "wins": 1} for name, share in agreements.items()]
    return {"type": "tournament", "id": "t1", "pool": "turbo", "format": "5min", "at": DAY, "players": seats}


def _write(ledger):
    """Returns the position before any verdict."""
    ledger.append([pool(), pool("tsr", "turbo"), pool(name="other-pool")])
    ledger.append([win(name, "ana", id=f"{name}_game") for name in (ALIAS, CHEAT, TWIN, ALT)])
    ledger.append([win("ana", OLD, id="open"), win("ana", "cleared"), win("ana", OLD, pool="other-pool", id="other-g")])
    for player, name in {ALIAS: "shut-kidsname", CHEAT: "shut-cheatsname", ALT: "link-altsname"}.items():
        ledger.set_name(player, name)
    ledger.import_files([Upload("r.csv", f"date,winner,loser\n{DAY},cleared,ana".encode())], ImportOptions(pool="p"))
    ledger.rename(ALIAS, KID)
    ledger.rename(OLD, "bo")
    ledger.set_rules({"k": 30}, pool="p", at=DAY, note="judge-rules")
    ledger.rerate("p", params={"k": 24}, note="judge-rerate")
    ledger.start_season("next", pool="p", at="2024-03-02", placements=0)
    before = ledger.append([_tournament(), win(KID, "ana", "2024-02-01", id="shut-late")]).position
    verdicts = [
        {"type": "merge", "player": TWIN, "into": CHEAT},
        {"type": "merge", "player": ALT, "into": "bo"},
        {"type": "ban", "player": "cleared", "reason": "cheating"},
        {"type": "ban", "player": KID, "reason": "underage"},
        {"type": "ban", "player": CHEAT, "reason": "cheating"},
        {"type": "unban", "player": "cleared"},
    ]
    for number, verdict in enumerate(verdicts):
        ledger.append(verdict | {"id": f"judge-id{number}", "note": "judge-note"}, by="judge-name")
    return before


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Ledger(tmp_path_factory.mktemp("audience") / "site.db") as ledger:
        before = _write(ledger)
        end = ledger.position
        keys = {role: ledger.create_key(role, role) for role in ("reader", "service", "admin")}
        keys["limited"] = ledger.create_key("limited", "service", ["p", "turbo"])
        with Server(ledger.database.path, "--public") as server:
            clients = {role: signed_in(server, key) for role, key in keys.items()}
            for role, client in clients.items():
                client.headers["Authorization"] = f"Bearer {keys[role]}"
            yield SimpleNamespace(ledger=ledger, before=before, end=end, public=server.client(), **clients)


def _calls(ledger, players):
    """Each GET of the app, with its parameters filled in. A parameter that has no sample here fails the test."""
    app = create_app(ledger, public=True)
    samples = {"pool": ["p", "turbo"], "q": ["-"], "first": ["ana"], "second": ["bo"], "player": players}
    samples |= {"position": [ledger.position], "from": ["2024-01-01"]}
    for path, operations in app.openapi()["paths"].items():
        if "get" not in operations:
            continue
        parameters = operations["get"].get("parameters", [])
        samples["id"] = ["t1"] if "tournaments" in path else ["open", f"{ALT}_game"] if "games" in path else players
        required = [each["name"] for each in parameters if each.get("required")]
        known = {each["name"] for each in parameters}
        for values in product(*(samples[name] for name in required)):
            given = dict(zip(required, values, strict=True))
            query = {name: value for name, value in given.items() if f"{{{name}}}" not in path}
            query |= {"all": "true"} if "all" in known else {}
            for extra in [{}, *({name: each} for name in known & {"around", "opponent"} for each in players)]:
                yield path.format(**given), query | extra, "position" in known
    queries = [{"pool": "turbo", "id": "t1"}, {"pool": "p", "q": "-", "all": 1}, {"pool": "p", "all": 1}]
    queries += [{"pool": "p", "id": name, "around": name, "tab": "statement"} for name in players]
    queries += [{"pool": "turbo", "id": "bo", "tab": "results"}, {"pool": "p", "season": "first", "as_seen": 1}]
    for route in app.routes:
        if type(route) is Route and "GET" in route.methods and not route.path.startswith(("/static", "/openapi")):
            yield from ((route.path, query, True) for query in queries)


def _posts(ledger, players):
    """Each POST of the API that is a read. One that has no body here fails the test."""
    bodies = {
        "/v1/pools/{pool}/predict": [{"games": [{"sides": [[name], ["new"]]}]} for name in players],
        "/v1/pools/{pool}/balance": [{"players": [name, "bo", "new"]} for name in players],
        "/v1/players/{id}/rename": [],
        "/v1/players/{id}/erase": [],
        "/v1/players/{id}/void": [],
        "/v1/verdicts/{position}/undo": [],
    }
    for path, operations in create_app(ledger, public=True).openapi()["paths"].items():
        if "post" in operations and path != "/v1/events":
            yield from ((path.format(pool=name), body) for name, body in product(["p", "absent"], bodies[path]))


def _secrets_seen(site, role, pattern, players, times):
    """What was found, and where. A caller is told nothing by the name that they sent themselves."""
    found = {}
    for path, query, timed in _calls(site.ledger, players):
        for when in times if timed else [{}]:
            response = getattr(site, role).get(path, params=query | when)
            assert response.status_code < 500, response.url
            text = response.text + response.headers.get("location", "")
            found |= {word: response.url for word in re.findall(pattern, text) if word not in str(response.url)}
            if response.status_code in (401, 403) or "/sign-in" in response.headers.get("location", ""):
                break
    for (path, body), when in product(_posts(site.ledger, players), times):
        response = getattr(site, role).post(path, params=when, json=body)
        assert response.status_code < 500, response.url
        found |= {word: response.url for word in re.findall(pattern, response.text) if word not in str(body)}
    return found


def _times(site, step=1):
    return [{}, *({"position": position} for position in range(site.end, 0, -step))]


def test_the_public_finds_no_secret(site):
    players = ["ana", "bo", KID, TWIN, ALIAS, ALT, OLD]
    assert _secrets_seen(site, "public", FROM_THE_PUBLIC, players, _times(site)) == {}


@pytest.mark.parametrize(
    ("role", "pattern"), [("reader", FROM_KEYS), ("service", FROM_KEYS), ("limited", FROM_LIMITED_KEYS)]
)
def test_a_key_finds_no_secret(site, role, pattern):
    assert _secrets_seen(site, role, pattern, ["ana"], _times(site, step=5)) == {}


def test_the_published_site_has_no_secret(site, tmp_path):
    site.ledger.publish(tmp_path)
    pages = "".join(page.read_text() for page in tmp_path.rglob("*.html"))
    assert "Rated anew from the start" in pages
    assert re.findall(FROM_THE_PUBLIC, pages) == []


def test_the_same_walk_finds_the_secrets_with_an_admins_key(site):
    times = [{}, {"position": site.before}]
    found = _secrets_seen(site, "admin", f"{FROM_THE_PUBLIC}|{FROM_LIMITED_KEYS}", ["ana"], times)
    assert {
        "judge-name",
        "judge-note",
        "judge-rules",
        "judge-rerate",
        "judge-id4",
        "other-pool",
        KID,
        ALT,
        "shut-late",
        "shut-kidsname",
        "cheating",
    } <= found.keys()


def test_a_closed_or_merged_account_tells_only_its_status_at_any_time(site):
    for when in [*_times(site), {"at": DAY}, {"known_at": "2200-01-01"}]:
        for name, status in {KID: "closed", CHEAT: "closed", TWIN: "closed", ALT: "merged"}.items():
            card, history = (ok(site.public.get(f"/v1/players/{name}{page}", params=when)) for page in ("", "/history"))
            assert (card["status"], card["reason"], card["merged_into"], card["rows"]) == (status, None, None, [])
            assert (history["total"], history["rows"]) == (0, [])
    page = site.public.get("/player", params={"id": ALT, "position": site.before})
    assert words(page) == f"{ALT} This account is merged. Go to the tables"


def test_an_old_name_is_as_unknown_as_any_other(site):
    for name in (OLD, ALIAS, "never-seen"):
        assert problem(site.public.get(f"/v1/players/{name}"), 404)["detail"] == f"there is no player {name!r}"
    assert ok(site.reader.get(f"/v1/players/{OLD}"))["player"] == "bo"


def test_ranks_and_counts_of_the_past_leave_no_gap_for_a_closed_account(site):
    when = {"position": site.before}
    whole, board = (ok(each.get("/v1/pools/p/leaderboard", params=when)) for each in (site.reader, site.public))
    still_open = [(row["player"], row["rating"]) for row in whole["rows"] if row["player"] in ("ana", "bo", "cleared")]
    assert [(row["player"], row["rating"]) for row in board["rows"]] == still_open
    assert ([row["rank"] for row in board["rows"]], board["listed"], whole["listed"]) == ([1, 2, 3], 3, 7)
    assert ok(site.public.get("/v1/pools", params=when))["rows"][0]["players"] == 3
    for name in (KID, ALT):
        assert ok(site.public.get("/v1/pools/p/leaderboard", params=when | {"around": name}))["rows"] == []


def test_in_a_history_a_closed_account_has_no_name_and_its_game_no_id(site):
    rows = ok(site.public.get("/v1/players/ana/history", params={"pool": "p", "position": site.before}))["rows"]
    seen = [(*row["opponents"], row["event"]) for row in rows[:6]]
    assert seen == [*[("closed account", None)] * 4, ("bo", None), ("bo", "open")]


def test_a_table_has_the_same_row_for_a_cheater_as_for_any_closed_account(site):
    for when in ({}, {"position": site.before}):
        *_, one, other = ok(site.public.get("/v1/pools/turbo/tournaments/t1", params=when))["rows"]
        assert one == other
        assert {value for value in one.values() if value} == {"closed account", "account closed"}


def test_a_statement_never_says_who_was_accused(site):
    table = run("explain", "ana", "--db", site.ledger.database.path).stdout
    assert "correction: ban of an account" in table
    assert not re.search("cleared|judge", table)
    for client in (site.public, site.reader, site.admin):
        page = client.get("/player?id=ana&pool=p&tab=statement").text
        corrections = re.findall(r'<details class="line correction.*?</details>', page, re.DOTALL)
        assert corrections
        assert not re.search("cleared|shut-cheat", "".join(corrections))
    verdicts = [row["verdict"] for row in ok(site.reader.get("/v1/players/ana/statement"))["rows"] if row["verdict"]]
    assert {(each["player"], each["by"]) for each in verdicts} == {(None, None)}
    assert "cheating" in {each["reason"] for each in verdicts}


@pytest.mark.parametrize("audience", ["public", "reader", "service"])
def test_a_read_that_has_no_rule_is_for_admins(site, audience):
    for name in ("log", "verdicts", "snapshot", "export", "keys", "append"):
        with pytest.raises(Forbidden):
            getattr(seen_by(site.ledger, audience), name)
