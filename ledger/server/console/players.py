"""A player's page, and the search for one."""

from contextlib import suppress
from typing import Any, NamedTuple

from starlette.responses import Response

from ledger.server.console.pages import page
from ledger.server.console.visit import Visit
from projections.errors import Unavailable
from projections.views.account import Account
from projections.views.profile import Profile
from projections.views.verdicts import VerdictRow

LINES = 20
_MATCHES, _RIVALS = 60, 15


class Rivals(NamedTuple):
    """A page of the record against each opponent."""

    rows: list[dict[str, Any]]
    total: int
    offset: int
    size: int


async def search(visit: Visit) -> Response:
    text, offset = (visit.get("q") or "").strip(), visit.offset(_MATCHES)
    names = await visit.run(
        lambda ledger: ledger.search(text, limit=offset + _MATCHES + 1) if text and ledger.exists() else [], "costly"
    )
    if len(names) == 1:
        return visit.redirect(visit.link("/player", id=names[0]))
    values = {"has_more": len(names) > offset + _MATCHES, "offset": offset, "size": _MATCHES}
    return visit.render("search", text=text, names=names[offset : offset + _MATCHES], **values)


async def player(visit: Visit) -> Response:
    name, offset = visit.need("id"), visit.offset(LINES)
    profile = await visit.run(
        lambda ledger: ledger.profile(
            name, pool=visit.get("pool"), category=visit.get("category"), limit=LINES, offset=offset, **visit.when
        )
    )
    account, tab = None, visit.get("tab")
    if tab == "statement":
        account = await _account(visit, profile, offset)
    elif profile.quick_statement:
        with suppress(Unavailable):  # a busy server still shows the rest
            account = await _account(visit, profile, offset)
    return visit.render(
        "player",
        profile=profile,
        card=profile.card,
        account=account,
        rivals=await _rivals(visit, profile),
        verdicts=await _verdicts(visit, profile),
        tab=tab or ("statement" if account else "results"),
        offset=offset,
        size=LINES,
    )


async def _account(visit: Visit, profile: Profile, offset: int) -> Account:
    row, when = profile.standing, visit.when_at(profile.card.position)
    pool, category = (row.pool, row.category) if row else (visit.get("pool"), visit.get("category"))
    return await visit.run(
        lambda ledger: ledger.account(
            profile.card.player, pool=pool, category=category, limit=LINES, offset=offset, **when
        ),
        "costly",
    )


async def _rivals(visit: Visit, profile: Profile) -> Rivals | None:
    if (row := profile.standing) is None:
        return None
    offset, when = visit.offset(_RIVALS, "opponents"), visit.when_at(profile.card.position)
    found = await visit.run(
        lambda ledger: ledger.versus(profile.card.player, pool=row.pool, category=row.category, **when)
    )
    return Rivals(found.slice(offset, _RIVALS).to_dicts(), len(found), offset, _RIVALS) if len(found) else None


async def _verdicts(visit: Visit, profile: Profile) -> list[VerdictRow]:
    """Those in force now on this account. They are for admins alone."""
    if not visit.is_admin:
        return []
    docket = await visit.run(lambda ledger: ledger.verdicts(), "read")
    return [row for row in docket.rows if row.in_force and profile.card.player in (row.player, row.into)]


ROUTES = [page("/search", search, "reader"), page("/player", player, "reader")]
