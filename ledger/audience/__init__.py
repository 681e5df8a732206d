"""What each role may see. The API, the console and anything published read the ledger through `seen_by`.

An admin sees everything. Anyone else gets a view that has only the questions which are declared open to them, so
whatever else is added to the Ledger stays closed.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal, TypeVar, cast

from ledger.audience.public_names import Withheld
from ledger.audience.views import FrozenPublicView, KeyView, PublicView
from ledger.reader import Reader
from ledger.receipts import Receipt
from ledger.snapshots import only_pools
from ledger.store.keys import Role
from projections.views.snapshot import Snapshot

__all__ = ["Audience", "Withheld", "frozen_for_the_public", "receipt_for", "seen_by"]
Audience = Role | Literal["public"]
AnyReader = TypeVar("AnyReader", bound=Reader)


def seen_by(ledger: AnyReader, audience: Audience, pools: Collection[str] = ()) -> AnyReader:
    """The ledger as this audience may read it. A key that is limited to `pools` reads as if there were no others."""
    if audience == "admin":
        return ledger
    visible = Reader(ledger.snapshots.seen_through(only_pools(pools))) if pools else ledger
    return cast(AnyReader, PublicView(visible) if audience == "public" else KeyView(visible))


def frozen_for_the_public(ledger: Reader) -> tuple[Reader, Snapshot]:
    """The public's view of the ledger as it is now, whatever is recorded later; and the snapshot that it reads."""
    view = FrozenPublicView(ledger)
    return cast(Reader, view), view.frozen


def receipt_for(role: Role, receipt: Receipt) -> Receipt:
    """A service's late tally brings a correction too. It is told the moves, and nothing that is put in words."""
    if role == "admin" or receipt.correction is None:
        return receipt
    return replace(receipt, correction=replace(receipt.correction, subject="", consequences=[]))
