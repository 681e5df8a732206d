"""The tables of fair play: suspects and their cases, verdicts, and the feed of corrections."""

from datetime import datetime
from typing import TYPE_CHECKING

from ledger.cli.corrections import show_effect
from ledger.cli.output import Output
from ledger.cli.questions import Asked, layout, note_the_rest, table_for
from ledger.corrections.correction import Correction
from ledger.queries.fair_play.cases import Case, Cases, Clearing, case, cases
from ledger.queries.fair_play.corrections import Corrections, corrections
from ledger.queries.fair_play.evidence import SIGNALS
from ledger.queries.fair_play.suspects import suspects
from ledger.queries.fair_play.verdicts import VerdictList, verdict, verdicts
from projections.views.wording import counted, decimal, short_time, signed

if TYPE_CHECKING:
    from ledger.queries.report import Report


@layout(suspects)
def show_suspects(asked: Asked["Report"]) -> None:
    out = asked.call.out
    found = asked.answer

    def table() -> None:
        cells = []
        for row in found.records(found[: asked.limit]):
            signal = row["signal"].replace("_", " ")
            new = "yes" if row["new"] else None
            cells.append((row["player"], signal, decimal(row["surprise"]), new, row["evidence"]))
        out.table(("Player", "Signal", "Surprise>", "New", "Evidence"), cells, found.heading)
        note_the_rest(asked.call, len(cells), len(found))
        _note_what_was_left_out(out, found.about["pool"], found.about["since"])
        out.line("Results alone prove nothing: look at the games." if len(found) else "Nobody stands out.")

    asked.show(table)


@table_for(cases)
def show_cases(out: Output, found: Cases) -> None:
    cells = []
    for row in found.rows:
        marks = "yes" if row.new else None, "yes" if row.closed else None
        signals = "; ".join(dict.fromkeys(SIGNALS[each.signal] for each in row.evidence))
        cells.append((row.player, row.pool, *marks, decimal(row.surprise), signals))
    out.table(("Player", "Pool", "New", "Closed", "Surprise>", "Evidence"), cells)
    for pool in found.pools:
        out.line(f"{pool.pool}: {counted(pool.suspects, 'suspect')}, {pool.new:,} with new evidence.")
        _note_what_was_left_out(out, pool.pool, pool.since)
    for clearing in found.cleared:
        out.line(_clearing_in_words(clearing))
    out.line("`rating-ledger case PLAYER` shows the games." if found.rows else "Nobody stands out.")


@table_for(case)
def show_case(out: Output, found: Case) -> None:
    if found.clearing:
        out.line(_clearing_in_words(found.clearing))
    for row in found.rows:
        out.line(f"{found.player.in_full}, in {row.pool}. {row.evidence}")
        cells = []
        for game in row.played:
            opponents = ", ".join(opponent.shown for opponent in game.opponents)
            figures = f"{game.score:.2g}", decimal(game.expected, 2), signed(game.change)
            cells.append((short_time(game.at), game.event, opponents, *figures))
        out.table(("When", "Id", "Against", "Score>", "Expected>", "Change>"), cells)
        out.line()
    out.line("Results alone prove nothing." if found.rows else f"There is no evidence against {found.player.in_full}.")


def _note_what_was_left_out(out: Output, pool: str, since: datetime | None) -> None:
    if since:
        out.line(f"In {pool}, only the results since {short_time(since)} were looked at. --at looks at earlier ones.")


def _clearing_in_words(clearing: Clearing) -> str:
    back = ", and is a suspect again" if clearing.is_back else ""
    words = f"{clearing.player.in_full} was cleared by {clearing.by} on {short_time(clearing.recorded)}{back}"
    return f"{words}: {clearing.note}" if clearing.note else f"{words}."


@layout(verdict)
def show_verdict(asked: Asked[Correction]) -> None:
    show_effect(asked.call, asked.answer)


@table_for(verdicts)
def show_verdicts(out: Output, found: VerdictList) -> None:
    cells = []
    for row in found.rows:
        holds = "yes" if row.in_force else "undone" if row.taken_back else "no"
        cells.append((row.position, short_time(row.recorded), row.subject, row.terms, holds, row.by, row.note))
    out.table(("Position>", "Recorded", "Verdict", "Terms", "In force", "By", "Note"), cells, nothing="No verdicts.")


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
    asked.show(lambda: out.table(headers, cells, nothing="" if page.more else "No corrections."))
    if page.more:
        out.say(f"There may be more: go on with --after {page.position} --offset {page.offset}.")
    for pool in page.left_out:
        out.say(f"Some moves in {pool} are left out, since the plug-in that then rated it is not installed.")
