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
) -> None:
    """Run the HTTP API, the console and the midnight tick."""
    from ledger.server.process import run

    run(call.ledger, host, port, public=public)
