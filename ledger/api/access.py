"""API keys, and signing in to the console with one."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Self, Unpack

from ledger.admission.text import id_for
from ledger.api.core import AsOf, Core
from ledger.store import keys
from ledger.store.keys import ROLES, Key, Role
from projections.errors import Problem, Refused, suggest
from projections.views.snapshot import Snapshot


class Access(Core):
    _lenses: tuple[Callable[[Snapshot], Snapshot], ...] = ()

    def seen_through(self, lens: Callable[[Snapshot], Snapshot]) -> Self:
        """A view of this ledger whose every read sees its snapshot through `lens`. It needs no closing."""
        view = copy(self)
        view._lenses = (*self._lenses, lens)
        return view

    def limited_to(self, pools: Collection[str]) -> Self:
        """A view for a limited key, whose ratings are read as if there were no other pools."""

        def lens(snapshot: Snapshot) -> Snapshot:
            visible = {name: pool for name, pool in snapshot.state.pools.items() if name in pools}
            return replace(snapshot, state=replace(snapshot.state, pools=visible))

        return self.seen_through(lens) if pools else self

    @contextmanager
    def snapshot(self, *, from_log: bool = False, **when: Unpack[AsOf]) -> Iterator[Snapshot]:
        with super().snapshot(from_log=from_log, **when) as snapshot:
            for lens in self._lenses:
                snapshot = lens(snapshot)
            yield snapshot

    def pools_with_guests(self) -> set[str]:
        """Those that a `guest_left` reaches."""
        with self.snapshot() as snapshot:
            return {name for name, pool in snapshot.state.pools.items() if pool.system.rates_guests}

    def create_key(self, name: str, role: Role, pools: Sequence[str] = ()) -> str:
        """A new key, which is not stored and cannot be shown again. A service's key may be limited to `pools`."""
        name, limits = id_for("name", name), sorted({id_for("pool", pool) for pool in pools})
        if role not in ROLES:
            raise Refused(Problem(f"unknown role {role!r}{suggest(role, ROLES)}", "role"))
        if limits and role != "service":
            raise Refused(Problem("only a service's key can be limited to pools", "pool"))
        with self._transaction() as transaction:
            with transaction.batch(self._author(None)):  # which begins the log, if this is the first write
                secret = keys.create(transaction.session, name, role, limits)
            transaction.changed = True
        return secret

    def keys(self) -> list[Key]:
        with self.database.session() as session:
            return keys.all_keys(session)

    def revoke_key(self, name: str) -> None:
        """It stops working at once, on every server, and so do its sign-ins."""
        with self.database.session() as session:
            keys.revoke(session, id_for("name", name))

    def authenticate(self, secret: str) -> Key | None:
        if not self.exists():
            return None
        with self.database.session() as session:
            return keys.key_of(session, secret)

    def sign_in(self, key: Key, seconds: int) -> str:
        """A token for a cookie, which stands for the key for this long."""
        with self.database.session() as session:
            return keys.sign_in(session, key, seconds)

    def signed_in(self, token: str) -> Key | None:
        if not self.exists():
            return None
        with self.database.session() as session:
            return keys.key_of_sign_in(session, token)

    def sign_out(self, token: str) -> None:
        with self.database.session() as session:
            keys.sign_out(session, token)
