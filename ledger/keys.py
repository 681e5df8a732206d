"""API keys, and signing in to the console with one."""

from collections.abc import Sequence

from ledger.admission.text import id_for
from ledger.store import keys
from ledger.store.database import Database
from ledger.store.keys import ROLES, Key, Role
from ledger.writer import Writer
from projections.errors import Problem, Refused, suggest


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
        return keys.sign_in(self.database.session(), key, seconds)

    def signed_in(self, token: str) -> Key | None:
        """The key that a token stands for, unless the token has expired or the key is revoked."""
        return keys.key_of_sign_in(self.database.session(), token) if self.database.exists() else None

    def sign_out(self, token: str) -> None:
        """The token stops working."""
        keys.sign_out(self.database.session(), token)
