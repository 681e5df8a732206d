"""What each role may see. The API, the console and anything published read the ledger through `seen_by`.

An admin sees everything. Anyone else gets a view that has only the reads listed in `views.py`, so a read that is added
to the Ledger stays closed to them until someone decides what it may tell.
"""

from collections.abc import Collection
from typing import Literal, cast

from ledger.application import Ledger
from ledger.audience.public_names import Withheld
from ledger.audience.views import PublicView, ReaderView
from ledger.store.keys import Role

__all__ = ["Audience", "Withheld", "seen_by"]
Audience = Role | Literal["public"]


def seen_by(ledger: Ledger, audience: Audience, pools: Collection[str] = ()) -> Ledger:
    """The ledger as this audience may read it. With `pools`, it reads as if there were no others."""
    ledger = ledger.limited_to(pools)
    if audience == "admin":
        return ledger
    return cast(Ledger, PublicView(ledger) if audience == "public" else ReaderView(ledger))
