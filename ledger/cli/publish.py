"""The command that writes a static site."""

from typing import Annotated

import typer

from ledger.cli.call import Call, command
from projections.views.wording import counted


@command("Ratings")
def publish(
    call: Call,
    into: Annotated[str, typer.Option(metavar="FOLDER", help="Files in it that are not this site's are left alone.")],
) -> None:
    """Write the boards and the players' pages as a static site, with only what the public may see."""
    site = call.ledger.publish(into)
    lines = [
        f"Wrote {counted(site.pages, 'page')}, for {counted(site.players, 'player')}, at position {site.position}."
    ]
    if site.removed:
        lines.append(f"Removed {counted(site.removed, 'file')} that the site no longer has.")
    lines.append(f"Open {into.rstrip('/')}/index.html, or copy the folder to any web host.")
    call.out.show(site, lambda: call.out.line("\n".join(lines)))
