"""What each role may see. The API, the console and anything published read the ledger through `seen_by`.

An admin sees everything. Anyone else gets a view that has only the questions which are declared open to them, so
whatever else is added to the Ledger stays closed.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal, cast

from ledger.application import Ledger
from ledger.audience.public_names import Withheld
from ledger.audience.views import FrozenPublicView, PublicView, ReaderView
from ledger.receipts import Receipt
from ledger.store.keys import Role
from projections.views.snapshot import Snapshot

__all__ = ["Audience", "Withheld", "frozen_for_the_public", "receipt_for", "seen_by"]
Audience = Role | Literal["public"]


def seen_by(ledger: Ledger, audience: Audience, pools: Collection[str] = ()) -> Ledger:
    """The ledger as this audience may read it. With `pools`, it reads as if there were no others."""
    ledger = ledger.limited_to(pools)
    if audience == "admin":
        return ledger
    return cast(Ledger, PublicView(ledger) if audience == "public" else ReaderView(ledger))


def frozen_for_the_public(ledger: Ledger) -> tuple[Ledger, Snapshot]:
    """The public's view of the ledger as it is now, whatever is recorded later; and the snapshot that it reads."""
    view = FrozenPublicView(ledger)
    return cast(Ledger, view), view.frozen


def receipt_for(role: Role, receipt: Receipt) -> Receipt:
    """A service's late tally brings a correction too. It is told the moves, and nothing that is put in words."""
    if role == "admin" or receipt.correction is None:
        return receipt
    return replace(receipt, correction=replace(receipt.correction, subject="", consequences=[]))
