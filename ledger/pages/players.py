"""A player's page, their games against another, and the search for one."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeVar

from starlette.responses import Response

from ledger.audience import Withheld
from ledger.pages import all_time
from ledger.pages.visit import Visit
from ledger.queries.fair_play.verdicts import VerdictRow
from ledger.queries.players.account import LEAST_MARKED, Account
from ledger.queries.players.account import account as account_of
from ledger.queries.players.directory import listings
from ledger.queries.players.late_corrections import late_corrections
from ledger.queries.players.lost_standings import lost_standings
from ledger.queries.players.played import PlayedGame, latest_meetings
from ledger.queries.players.profile import Profile, head_to_head
from ledger.queries.players.profile import profile as profile_of
from ledger.queries.players.recent_corrections import RecentCorrection, recent_corrections
from ledger.reader import Reader
from ledger.text import folded
from projections.errors import NotFound, SharedName, Unavailable
from projections.views.snapshot import CLOSED_ACCOUNT, PlayerId

T = TypeVar("T")
LINES = 20
_MATCHES, _RECORDS = 60, 15
_PUBLISHED_MEETINGS = 100  # with each opponent, on the player's own page: one for each pair would be far too many
_PUBLISHED_LINES, _PUBLISHED_RECORDS = 50, 100  # a published site has one page for a standing, and no pagers on it


class RecordsPage(NamedTuple):
    """A page of the record against each opponent, or beside each partner."""

    rows: list[dict[str, Any]]
    total: int  # that the filter leaves
    offset: int
    size: int
    meetings: dict[str, list[PlayedGame]]  # by opponent, on a published site


class Announcement(NamedTuple):
    """Recent corrections, in groups that are each of one standing. Those for late results have a group of their own."""

    main: list[RecentCorrection]  # oldest first
    others: list[list[RecentCorrection]]
    line: int | None  # of the statement, for the latest of the main group


async def search(visit: Visit) -> Response:
    text = (visit.get("q") or "").strip()
    offset = visit.offset(_MATCHES)
    names = await _search(visit, text, limit=offset + _MATCHES + 1)
    if len(names) == 1:
        return visit.redirect(visit.link("/player", id=names[0]))
    near = [] if names else await _search(visit, text, near=True)
    found = await visit.ask(listings, names[offset : offset + _MATCHES], **visit.when) if names else []
    values = {"has_more": len(names) > offset + _MATCHES, "offset": offset, "size": _MATCHES}
    return visit.render("search", text=text, found=found, near=near, **values)


async def _search(visit: Visit, text: str, **options: Any) -> list[PlayerId]:
    return await visit.run(lambda ledger: ledger.search(text, **options) if text and ledger.exists() else [], "costly")


async def player(visit: Visit) -> Response:
    name = visit.need("id")
    size = LINES if visit.is_live else _PUBLISHED_LINES
    pool = visit.get("pool")
    category = visit.get("category")
    offset = visit.offset(size)
    try:
        profile = await visit.ask(
            profile_of, name, pool=pool, category=category, limit=size, offset=offset, **visit.when
        )
    except SharedName:
        return visit.redirect(visit.link("/search", q=name))
    except NotFound as error:
        if isinstance(error, Withheld) or not visit.is_live or name in (near := await _search(visit, name, near=True)):
            raise
        return visit.render("error", 404, title="Not found", cause=str(error), status=404, near=near)
    account = None
    lost = []
    tab = visit.get("tab")
    if visit.is_live:  # these two go through the whole pool, which is too much to do for each player in turn
        lost = await _ask_cheaply(visit, lost_standings, profile.card.player, **visit.when)
        if tab == "statement":
            account = await _account(visit, profile, offset)
        elif profile.quick_statement:
            with suppress(Unavailable):  # a busy server still shows the rest
                account = await _account(visit, profile, offset)
    return visit.render(
        "player",
        profile=profile,
        card=profile.card,
        lost=lost,
        announcement=await _announcement(visit, profile, account),
        account=account,
        hindsight=await all_time.curve(visit, profile),
        opponents=await _records(visit, profile, "opponent"),
        partners=await _records(visit, profile, "partner") if profile.has_partners else None,
        verdicts=await _verdicts(visit, profile),
        tab=tab or ("statement" if account else "results"),
        offset=offset,
        size=size,
    )


async def _ask_cheaply(visit: Visit, question: Callable[..., list[T] | None], player: str, **when: Any) -> list[T]:
    """It waits in the lane for replays only if it needs one. A busy server still shows the rest of the page."""
    with suppress(Unavailable):
        for may_replay in (False, True):
            if (found := await visit.ask(question, player, may_replay=may_replay, **when)) is not None:
                return found
    return []


async def _announcement(visit: Visit, profile: Profile, account: Account | None) -> Announcement | None:
    """A group that comes to nothing, as a ban and its undo do, is left out. The page's own standing comes first."""
    if any(value is not None for value in visit.when.values()):
        return None
    recent = await _ask_cheaply(visit, recent_corrections, profile.card.player)
    if account:
        recent += account.late
    elif not visit.is_live:
        recent += await visit.ask(late_corrections, profile.card.player)
    grouped = defaultdict(list)
    for each in recent:
        grouped[each.pool, each.category, each.cause == "late result"].append(each)
    groups = [group for group in grouped.values() if abs(sum(each.change for each in group)) >= LEAST_MARKED]
    if not groups:
        return None
    standing = profile.standing and (profile.standing.pool, profile.standing.category)
    own = next((group for group in groups if (group[0].pool, group[0].category) == standing), None)
    main = own or groups[0]
    marks = [mark for mark in account.marks if mark.point.at >= main[-1].known] if own and account else []
    line = marks[0].line if marks and marks[0].point.at.date() == main[-1].known.date() else None
    return Announcement(main, [group for group in groups if group is not main], line)


async def versus(visit: Visit) -> Response:
    names = (visit.need("id"), visit.need("opponent"))
    offset = visit.offset(LINES)
    where: dict[str, Any] = {"pool": visit.need("pool"), "category": visit.get("category")}

    def read(ledger: Reader) -> dict[str, Any]:
        found = ledger.ask(head_to_head, *names, limit=LINES, offset=offset, **where, **visit.when)
        tallies = ledger.versus(*names, **where, **visit.when_at(found.games.position)).to_dicts()
        return {"opponent": found.opponent, "games": found.games, "tally": tallies[0] if tallies else None}

    return visit.render("versus", offset=offset, size=LINES, **where, **await visit.run(read))


async def _account(visit: Visit, profile: Profile, offset: int) -> Account:
    row = profile.standing
    when = visit.when_at(profile.card.position)
    pool, category = (row.pool, row.category) if row else (visit.get("pool"), visit.get("category"))
    return await visit.ask(
        account_of, profile.card.player, pool=pool, category=category, limit=LINES, offset=offset, **when
    )


async def _records(visit: Visit, profile: Profile, role: Literal["opponent", "partner"]) -> RecordsPage | None:
    """The query's `opponent` is part of a name, and its `opponents` is the page. For partners it is the same."""
    if (own := profile.standing) is None:
        return None

    def read(ledger: Reader) -> RecordsPage | None:
        records = ledger.versus if role == "opponent" else ledger.partners
        when = visit.when_at(profile.card.position)
        if not len(found := records(profile.card.player, pool=own.pool, category=own.category, **when)):
            return None
        wanted = folded(visit.get(role) or "")
        matching = [id for id, player in found.players[role].items() if wanted in folded(f"{id}|{player.name or ''}")]
        rows = found.filter(found[role].is_in(matching))
        size = _RECORDS if visit.is_live else _PUBLISHED_RECORDS
        offset = visit.offset(size, f"{role}s")
        page = RecordsPage(found.records(rows.slice(offset, size)), len(rows), offset, size, {})
        if role == "opponent" and not visit.is_live:
            ids = [row[role] for row in page.rows if row[role] != CLOSED_ACCOUNT]
            terms: dict[str, Any] = {"pool": own.pool, "category": own.category, "limit": _PUBLISHED_MEETINGS}
            page.meetings.update(ledger.ask(latest_meetings, profile.card.player, opponents=ids, **terms))
        return page

    return await visit.run(read)


async def _verdicts(visit: Visit, profile: Profile) -> list[VerdictRow]:
    """Those in force now on this account. They are for admins alone."""
    if not visit.is_admin:
        return []
    verdicts = await visit.run(lambda ledger: ledger.verdicts(), "read")
    return [row for row in verdicts.rows if row.in_force and profile.card.player in (row.player, row.into)]
