"""The command that runs the server."""

from typing import Annotated

import typer

from ledger.cli.call import Call, command


@command("Setup")
def serve(
    call: Call,
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 is every one.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    public: Annotated[bool, typer.Option("--public", help="Show boards and players to callers with no key.")] = False,
    create: Annotated[
        bool, typer.Option("--create", help="Make the ledger if there is none, and print a link for its first admin.")
    ] = False,
    prefix: Annotated[
        str, typer.Option(metavar="PATH", help="The path under which a proxy offers this server, such as /ratings.")
    ] = "",
    lock_timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.01, max=3600, help="How long a write waits for another process.")
    ] = 10,
) -> None:
    """Run the HTTP API, the console and the midnight tick."""
    from ledger.application import Ledger
    from ledger.server.process import run

    with Ledger(call.db, lock_timeout=lock_timeout) as ledger:
        run(ledger, host, port, public=public, prefix=prefix, create=create)
