"""Commands for telling players of corrections: the feed, and the webhooks that push it."""

from ledger.cli.questions import Asked, layout
from ledger.queries.fair_play.corrections import Corrections, corrections
from projections.views.wording import decimal, signed


@layout(corrections)
def show_corrections(asked: Asked[Corrections]) -> None:
    page = asked.answer
    out = asked.call.out
    headers = ("Position>", "Cause", "Player", "Pool", "Category", "Before>", "After>", "Change>", "Direct")
    cells = (
        (
            row.position,
            f"{row.cause.type} for {row.cause.reason}" if row.cause.reason else row.cause.type,
            row.player,
            row.pool,
            row.category,
            decimal(row.before),
            decimal(row.after),
            signed(row.after - row.before),
            "yes" if row.direct else None,
        )
        for row in page.rows
    )
    asked.show(lambda: out.table(headers, cells) if page.rows or page.more else out.line("No corrections."))
    if page.more:
        out.say(f"There may be more: go on with --after {page.position} --offset {page.offset}.")
    for pool in page.left_out:
        out.say(f"Some moves in {pool} are left out, since the plug-in that then rated it is not installed.")
