"""The rules that forecast a pool's games best: the search, a preview of whom they move, and the confirmation."""

import msgspec
from starlette.responses import Response

from ledger.queries.analysis.choosing import better_rules
from ledger.server.console.club import forms
from ledger.server.console.club.managing import settings
from ledger.server.console.club.upload_form import as_json
from ledger.server.console.club.waiting import with_progress
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.errors import Problem, Refused
from projections.progress import Progress


async def preview(visit: LiveVisit) -> Response:
    """A GET, so that Back and a new sign-in both return to it."""
    pool = visit.need("pool")

    async def work(progress: Progress) -> Response:
        choice = await visit.write(lambda ledger: ledger.ask(better_rules, pool), "analysis", progress)
        correction = None
        if choice.is_better:
            correction = await visit.write(
                lambda ledger: ledger.rerate(
                    pool,
                    system=choice.system,
                    params=choice.params,
                    contexts=choice.contexts,
                    dry_run=True,
                    limit=forms.ROWS,
                ),
                "desk",
            )
        return visit.render(
            "club/tuning",
            pool=pool,
            choice=choice,
            params=as_json([choice.params, choice.contexts]),
            correction=correction,
        )

    return await with_progress(visit, "Trying each rating system", work)


async def confirm(visit: LiveVisit) -> Response:
    """It adopts the rules that were shown, with no new search. The same re-rating again is stored once."""
    pool = visit.need("pool")
    try:
        params, contexts = msgspec.json.decode(visit.need("params"), type=tuple[dict[str, float], list[str] | None])
    except msgspec.DecodeError:
        raise Refused(Problem("the form was damaged on its way; look for the best rules again")) from None
    try:
        await visit.write(
            lambda ledger: ledger.rerate(pool, system=visit.need("system"), params=params, contexts=contexts, limit=0),
            "desk",
        )
    except Refused as refusal:
        return await settings(visit, refusal)
    return visit.redirect(visit.url("/manage/pool", pool=pool, saved="tuned"))


ROUTES = [page("/manage/pool/tune", preview, "admin"), page("/manage/pool/tune", confirm, "admin", "POST")]
