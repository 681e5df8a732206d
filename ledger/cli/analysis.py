"""Commands that compare boards and players."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger.cli.call import Call
from ledger.cli.questions import Asked, layout, note_the_rest
from ledger.cli.struck import Struck, show_struck
from ledger.queries.analysis import comparing
from ledger.queries.frames import pl
from ledger.queries.hindsight.answers import hindsight
from ledger.queries.players import records
from projections.views.wording import as_of, decimal, short_time, signed, whole

if TYPE_CHECKING:
    from ledger.queries.report import Report

_SECTION_ROWS = 10


@layout(comparing.diff)
def diff(
    asked: Asked["Report"],
    to: Annotated[str | None, typer.Option(metavar="T", help="The later board. By default, the latest.")] = None,
    all: Annotated[bool, typer.Option("--all", help="A table, too, shows those on neither board.")] = False,
    limit: Annotated[int | None, typer.Option(min=0, help="The most rows; in a table, of each list.")] = None,
) -> None:
    call = asked.call
    if to is not None:
        if call.when.get("at") is not None:
            raise typer.BadParameter("--to and --at mean the same here; give one")
        call.when["at"] = to
    found = asked.answer

    def tables() -> None:
        call.out.line(f"{found.heading}, against {short_time(found.about['since'])}")
        listed = found.filter(pl.col("rank_before").is_not_null() | pl.col("rank_after").is_not_null())
        rows = found if all or not len(listed) else listed
        was = pl.col("rank_before")
        now = pl.col("rank_after")
        moved = rows.filter(was.ne_missing(now), pl.col("before").is_not_null())
        sections = {
            "Risers": rows.filter(pl.col("change") > 0),
            "Fallers": rows.filter(pl.col("change") < 0).sort("change", maintain_order=True),
            "Changes of rank, from the top": moved.sort(pl.coalesce(now, was), "player"),
            "Newcomers": rows.filter(pl.col("before").is_null()).sort(-pl.col("after"), "player"),
        }
        for title, section in sections.items():
            if len(section):
                shown = found.records(section.head(_SECTION_ROWS if limit is None else limit))
                _moves(call, f"{title} ({len(section):,})", shown)
        if len(rows) < len(found):
            call.out.line(f"\n{len(found) - len(rows):,} more were on neither board (--all shows them).")
        if not len(found):
            call.out.line("Nothing changed.")

    asked.show(tables, found[:limit])


def _moves(call: Call, title: str, rows: list[dict[str, Any]]) -> None:
    call.out.line()
    call.out.table(
        ("Player", "Category", "Before>", "After>", "Change>", "# before>", "# after>", "Places>", "Games>"),
        (
            (player, category, whole(before), whole(after), signed(points), was, now, signed(places, 0), games)
            for player, category, before, after, points, was, now, places, games in map(dict.values, rows)
        ),
        title,
    )


@layout(comparing.what_if)
def what_if(asked: Asked["Report"]) -> None:
    call = asked.call
    found = asked.answer
    rows = found if asked.limit is None else found.filter(pl.int_range(pl.len()).over("category") < asked.limit)

    def tables() -> None:
        terms = [asked.arguments["system"]] if "system" in asked.arguments else []
        terms += [f"{name}={value:g}" for name, value in found.about["params"].items()]
        terms += [f"a rating for {context}" for context in found.about["contexts"] or ()]
        terms += [f"without {player.in_full}" for player in found.about["without"]]
        call.out.line(f"{found.heading}; what if: {', '.join(terms)}")
        for (name,), part in rows.partition_by("category", as_dict=True).items():
            cells = (
                (other_rank, player, whole(other), rank, whole(rating), signed(points), signed(places, 0))
                for player, _, rank, rating, other_rank, other, points, places in map(dict.values, found.records(part))
            )
            call.out.line()
            call.out.table(("#>", "Player", "What if>", "Real #>", "Real>", "Change>", "Places>"), cells, name)
        note_the_rest(call, len(rows), len(found))
        if not len(found):
            call.out.line("Nobody has a rating yet.")

    asked.show(tables, rows)


@layout(records.versus)
def versus(asked: Asked["Report"], struck: Struck = False) -> None:
    call = asked.call
    if struck:
        show_struck(asked, by_opponent=True)
        return

    def tables() -> None:
        asked.table("No rated games.")
        if len(asked.answer) and "latest" in asked.answer.about:
            several = len(asked.answer) > 1
            games = []
            for pool, category, at, event, _, score, expected, points in asked.answer.about["latest"].iter_rows():
                amounts = f"{score:g}", decimal(expected, 2), signed(points)
                games.append((short_time(at), pool if several else None, category, *amounts, event))
            call.out.line()
            call.out.table(("When", "Pool", "Category", "Score>", "Expected>", "Points>", "Event"), games, "Latest")

    asked.show(tables)


@layout(hindsight)
def strengths(asked: Asked["Report"]) -> None:
    about = asked.answer.about

    def table() -> None:
        if not len(asked.answer):  # its notes say why
            return
        asked.table(title=_hindsight_title(asked))
        others = [name for name in about["categories"] if name != about["category"]]
        if others and "category" not in asked.arguments:
            asked.call.out.line(f"These are the {about['category']} games. --category picks {' or '.join(others)}.")
        if about["advantage"] is not None:
            asked.call.out.line(
                f"The side that is listed first has an advantage of {whole(about['advantage'])} points."
            )

    asked.show(table)


def _hindsight_title(asked: Asked["Report"]) -> str:
    """It leaves out the pool's system, which plays no part."""
    about = asked.answer.about
    if about["player"]:
        whose = about["player"].in_full
    elif not about["drift"]:
        whose = "constant strengths"
    else:
        whose = "each player's best day" if asked.arguments["peaks"] else "each player at their last game"
    return f"{about['pool']} with hindsight, {as_of(about['as_of'])}: {whose}"
