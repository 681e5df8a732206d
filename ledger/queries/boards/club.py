"""Whose ledger this is."""

from dataclasses import dataclass

from ledger.queries.question import question
from ledger.snapshots import Snapshots


@dataclass(slots=True)
class ClubDetails:
    name: str | None = None
    tagline: str | None = None  # a line of text for the front page
    colour: str | None = None  # such as "#0b7a4b"


@question("public", route="/v1/club", command="club show")
def club(snapshots: Snapshots) -> ClubDetails:
    """The name, the line of text and the colour that the pages have."""
    if not snapshots.database.exists():
        return ClubDetails()
    with snapshots.take() as snapshot:
        return ClubDetails(**snapshot.state.decisions.club)
