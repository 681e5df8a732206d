"""API keys, and signing in to the console with one."""

import hmac
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from ledger.admission.text import id_for
from ledger.arguments import pool_names
from ledger.store import keys
from ledger.store.database import Database
from ledger.store.forking import no_fork
from ledger.store.keys import ROLES, Key, Role
from ledger.store.session import Session
from ledger.writer import Writer
from projections.errors import Problem, Refused, suggest

FIRST_ADMIN = "organiser"
GRANTABLE = ("adjustment", "opening", "void")  # an admin's events that a service's key can be allowed


def secret_from(private: str, occasion: str) -> str:
    """A key that follows from a caller's own random secret, so that a caller who missed the answer can get it again."""
    return f"rl_{hmac.new(private.encode(), occasion.encode(errors='replace'), 'sha256').hexdigest()}"


class Keys:
    def __init__(self, database: Database, writer: Writer) -> None:
        self.database, self.writer = database, writer

    def create(
        self, name: str, role: Role, pools: Sequence[str] = (), *, may: Sequence[str] = (), secret: str | None = None
    ) -> str:
        """A new key, which is not stored and cannot be shown again.

        A scorer's or a service's key can be limited to `pools`. A service's `may` also send these types of event:
        adjustment, opening or void. The console gives the `secret`, which is otherwise random.
        """
        name = id_for("name", name)
        if role not in ROLES:
            raise Refused(Problem(f"unknown role {role!r}{suggest(role, ROLES)}", "role"))
        if pools and role not in ("scorer", "service"):
            raise Refused(Problem("only a scorer's or a service's key can be limited to pools", "pool"))
        if may and role != "service":
            raise Refused(Problem("only a service's key can be allowed more events", "may"))
        may = [may] if isinstance(may, str) else may
        for kind in may:
            if kind not in GRANTABLE:
                raise Refused(Problem(f"must be one of {', '.join(GRANTABLE)}, and not {kind!r}", "may"))
        secret = secret or f"rl_{secrets.token_urlsafe(32)}"
        with self._writing() as session:
            keys.create(session, name, role, pool_names(pools), secret, sorted(set(may)))
        return secret

    def invite_scorer(self, name: str, pools: Sequence[str] = (), *, code: str | None = None) -> str:
        """Makes a scorer's key that waits for its owner. Returns the code for the link `/welcome?code=CODE`.

        The link works once, within a week, unless the key is revoked. The console gives the `code`, which is otherwise
        random.
        """
        code = code or secrets.token_urlsafe(32)
        with self._writing() as session:
            keys.invite_scorer(session, id_for("name", name), pool_names(pools), code)
        return code

    @no_fork
    def invited_scorer(self, code: str) -> Key | None:
        """The key that waits for whoever has this code, while the code is good."""
        return keys.invited_scorer(self.database.session(), code) if self.database.exists() else None

    @contextmanager
    def _writing(self) -> Iterator[Session]:
        with self.writer.beside_the_log() as transaction:
            yield transaction.session

    def all(self) -> list[Key]:
        """Oldest first, revoked ones too."""
        return keys.all_keys(self.database.session())

    def revoke(self, name: str) -> None:
        """It stops working at once, on every server, and so do its sign-ins."""
        keys.revoke(self.database.session(), id_for("name", name))

    @no_fork
    def authenticate(self, secret: str) -> Key | None:
        """The key with this secret, unless it is revoked."""
        return keys.key_of(self.database.session(), secret) if self.database.exists() else None

    @no_fork
    def sign_in(self, key: Key, seconds: int) -> str:
        """A token for a cookie, which stands for the key for this long."""
        return keys.sign_in(self.database.session(), key.name, seconds)

    @no_fork
    def signed_in(self, token: str) -> Key | None:
        """The key that a token stands for, unless the token has expired or the key is revoked."""
        return keys.key_of_sign_in(self.database.session(), token) if self.database.exists() else None

    @no_fork
    def sign_out(self, token: str) -> None:
        """The token stops working."""
        keys.sign_out(self.database.session(), token)

    @no_fork
    def invite(self, seconds: int) -> str | None:
        """A code that can be exchanged once, for this long, for an admin's key. None if there is an admin already."""
        with self._writing() as session:
            has_admin = any(key.role == "admin" and not key.revoked for key in keys.all_keys(session))
            return None if has_admin else keys.invite(session, seconds)

    @no_fork
    def is_invited(self, code: str) -> bool:
        """Whether this code for the first admin is still good. Any new admin's key ends it."""
        return self.database.exists() and keys.is_invited(self.database.session(), code)

    @no_fork
    def accept_invitation(self, code: str, own_secret: str) -> str | None:
        """The key of the first admin or of an invited scorer, or None if the code is not good.

        The key follows from the code and the caller's own random secret. So a caller who missed the answer, as a
        browser does on a double click, gets the same key again and is not locked out.
        """
        secret = secret_from(own_secret, code)
        if self.is_invited(code) or self.invited_scorer(code):
            with self._writing() as session:  # both are asked again, now that nobody else can use the code
                if scorer := keys.invited_scorer(session, code):
                    keys.set_secret(session, scorer.name, secret)
                elif keys.is_invited(session, code):
                    taken = {key.name for key in keys.all_keys(session)}
                    names = (f"{FIRST_ADMIN}-{number}" if number > 1 else FIRST_ADMIN for number in count(1))
                    keys.create(session, next(name for name in names if name not in taken), "admin", [], secret)
        return secret if self.authenticate(secret) else None
