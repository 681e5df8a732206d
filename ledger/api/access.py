"""API keys, and signing in to the console with one."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Self, Unpack

from ledger.admission.text import id_for
from ledger.api.core import AsOf, Core
from ledger.store import keys
from ledger.store.keys import ROLES, Key, Role
from projections.errors import Problem, Refused, suggest
from projections.views.reading import Reading


class Access(Core):
    _visible_pools: Collection[str] = ()  # empty for all

    def limited_to(self, pools: Collection[str]) -> Self:
        """A view for a limited key, whose ratings are read as if there were no other pools. It needs no closing."""
        if not pools:
            return self
        view = copy(self)
        view._visible_pools = pools
        return view

    @contextmanager
    def reading(self, *, from_log: bool = False, **when: Unpack[AsOf]) -> Iterator[Reading]:
        with super().reading(from_log=from_log, **when) as reading:
            if self._visible_pools:
                pools = {name: pool for name, pool in reading.image.pools.items() if name in self._visible_pools}
                reading = replace(reading, image=replace(reading.image, pools=pools))
            yield reading

    def pools_with_guests(self) -> set[str]:
        """Those that a `guest_left` reaches."""
        with self.reading() as reading:
            return {name for name, pool in reading.image.pools.items() if pool.system.rates_guests}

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
