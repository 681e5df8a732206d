"""API keys, and signing in to the console with one."""

import hmac
from collections.abc import Sequence
from itertools import count

from ledger.admission.text import id_for
from ledger.store import keys
from ledger.store.database import Database
from ledger.store.keys import ROLES, Key, Role
from ledger.writer import Writer
from projections.errors import Problem, Refused, suggest

FIRST_ADMIN = "organiser"


class Keys:
    def __init__(self, database: Database, writer: Writer) -> None:
        self.database, self.writer = database, writer

    def create(self, name: str, role: Role, pools: Sequence[str] = ()) -> str:
        """A new key, which is not stored and cannot be shown again. A service's key may be limited to `pools`."""
        name, limits = id_for("name", name), sorted({id_for("pool", pool) for pool in pools})
        if role not in ROLES:
            raise Refused(Problem(f"unknown role {role!r}{suggest(role, ROLES)}", "role"))
        if limits and role != "service":
            raise Refused(Problem("only a service's key can be limited to pools", "pool"))
        with self.writer.transaction() as transaction:
            with transaction.batch(self.writer.author(None)):  # which begins the log, if this is the first write
                secret = keys.create(transaction.session, name, role, limits)
            transaction.changed = True
        return secret

    def all(self) -> list[Key]:
        """Oldest first, revoked ones too."""
        return keys.all_keys(self.database.session())

    def revoke(self, name: str) -> None:
        """It stops working at once, on every server, and so do its sign-ins."""
        keys.revoke(self.database.session(), id_for("name", name))

    def authenticate(self, secret: str) -> Key | None:
        """The key with this secret, unless it is revoked."""
        return keys.key_of(self.database.session(), secret) if self.database.exists() else None

    def sign_in(self, key: Key, seconds: int) -> str:
        """A token for a cookie, which stands for the key for this long."""
        return keys.sign_in(self.database.session(), key.name, seconds)

    def signed_in(self, token: str) -> Key | None:
        """The key that a token stands for, unless the token has expired or the key is revoked."""
        return keys.key_of_sign_in(self.database.session(), token) if self.database.exists() else None

    def sign_out(self, token: str) -> None:
        """The token stops working."""
        keys.sign_out(self.database.session(), token)

    def invite(self, seconds: int) -> str | None:
        """A code that can be exchanged once, for this long, for an admin's key. None if there is an admin already."""
        with self.writer.transaction() as transaction:
            if any(key.role == "admin" and not key.revoked for key in keys.all_keys(transaction.session)):
                return None
            with transaction.batch(self.writer.author(None)):  # which begins the log, if this is the first write
                code = keys.invite(transaction.session, seconds)
            transaction.changed = True
        return code

    def is_invited(self, code: str) -> bool:
        """Whether this code is still good. Any new admin's key ends it."""
        return self.database.exists() and keys.is_invited(self.database.session(), code)

    def accept_invitation(self, code: str, own_secret: str) -> str | None:
        """An admin's key, or None if the code is not good.

        The key follows from the code and the caller's own random secret. So a caller who missed the answer, as a
        browser does on a double click, gets the same key again and is not locked out.
        """
        secret = f"rl_{hmac.new(own_secret.encode(), code.encode(errors='replace'), 'sha256').hexdigest()}"
        if self.is_invited(code):
            with self.writer.transaction() as transaction:
                if keys.is_invited(transaction.session, code):
                    taken = {key.name for key in keys.all_keys(transaction.session)}
                    names = (f"{FIRST_ADMIN}-{number}" if number > 1 else FIRST_ADMIN for number in count(1))
                    name = next(name for name in names if name not in taken)
                    keys.create(transaction.session, name, "admin", [], secret)
                    transaction.changed = True
        return secret if self.authenticate(secret) else None
