"""API keys, and the console's sign-ins. Only digests are stored: the secrets are random, so SHA-256 is enough."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Literal, get_args

import orjson

from ledger.store.batch_writer import now
from ledger.store.sessions import Row, Session
from projections.days import datetime_of
from projections.errors import NotFound, Problem, Refused, suggest

Role = Literal["reader", "service", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)  # each includes those before it
_SELECT = "SELECT name, role, pools, created, revoked FROM ledger_keys"


@dataclass(frozen=True, slots=True)
class Key:
    name: str
    role: Role
    pools: list[str]  # empty for all
    created: datetime
    revoked: datetime | None

    def has(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


def _key(row: Row) -> Key:
    name, role, pools, created, revoked = row
    return Key(name, role, orjson.loads(pools), datetime_of(created, UTC), revoked and datetime_of(revoked, UTC))


def _digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def create(session: Session, name: str, role: Role, pools: list[str]) -> str:
    if session.run(f"{_SELECT} WHERE name = ?", name):
        raise Refused(Problem(f"there is, or was, a key named {name!r}, and the log may name it", "name"))
    secret = f"rl_{secrets.token_urlsafe(32)}"
    session.insert("ledger_keys", [(name, _digest(secret), role, orjson.dumps(pools).decode(), now(), None)])
    return secret


def all_keys(session: Session) -> list[Key]:
    return [_key(row) for row in session.run(f"{_SELECT} ORDER BY created")]


def revoke(session: Session, name: str) -> None:
    if name not in (names := [key.name for key in all_keys(session)]):
        raise NotFound(f"there is no key named {name!r}{suggest(name, names)}")
    session.run("UPDATE ledger_keys SET revoked = ? WHERE name = ? AND revoked IS NULL", now(), name)


def key_of(session: Session, secret: str) -> Key | None:
    return next(map(_key, session.run(f"{_SELECT} WHERE digest = ? AND revoked IS NULL", _digest(secret))), None)


def sign_in(session: Session, key: Key, seconds: int) -> str:
    token = secrets.token_urlsafe(32)
    session.run("DELETE FROM ledger_sign_ins WHERE expires < ?", now())
    session.insert("ledger_sign_ins", [(_digest(token), key.name, now() + seconds * 1_000_000)])
    return token


def key_of_sign_in(session: Session, token: str) -> Key | None:
    signed_in = "SELECT name FROM ledger_sign_ins WHERE digest = ? AND expires >= ?"
    rows = session.run(f"{_SELECT} WHERE revoked IS NULL AND name IN ({signed_in})", _digest(token), now())
    return next(map(_key, rows), None)


def sign_out(session: Session, token: str) -> None:
    session.run("DELETE FROM ledger_sign_ins WHERE digest = ?", _digest(token))
