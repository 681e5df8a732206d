"""API keys, and the console's sign-ins. Only digests are stored: the secrets are random, so SHA-256 is enough."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Literal, get_args

import msgspec
import orjson
from sqlalchemy import bindparam, delete, insert, select, update

from ledger.store.batch_writer import now
from ledger.store.errors import Damaged
from ledger.store.recorder import Recorded
from ledger.store.schema import KEYS, SIGN_INS
from ledger.store.session import Session, typed
from ledger.store.statements import PreparedSql
from projections.days import datetime_of
from projections.errors import NotFound, Problem, Refused, suggest

Role = Literal["reader", "service", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)  # each includes those before it

_KEYS = select(KEYS.c.name, KEYS.c.role, KEYS.c.pools, KEYS.c.created, KEYS.c.revoked)
_IN_FORCE = KEYS.c.revoked.is_(None)
_HAS_TOKEN = SIGN_INS.c.digest == bindparam("digest")
_SIGNED_IN = select(SIGN_INS.c.name).where(_HAS_TOKEN, SIGN_INS.c.expires >= bindparam("now"))
_ALL = PreparedSql(_KEYS.order_by(KEYS.c.created))
_WITH_SECRET = PreparedSql(_KEYS.where(_IN_FORCE, KEYS.c.digest == bindparam("digest")))
_WITH_TOKEN = PreparedSql(_KEYS.where(_IN_FORCE, KEYS.c.name.in_(_SIGNED_IN)))
_CREATE = PreparedSql(insert(KEYS))
_REVOKE = PreparedSql(update(KEYS).where(_IN_FORCE, KEYS.c.name == bindparam("key")).values(revoked=bindparam("now")))
_SIGN_IN = PreparedSql(insert(SIGN_INS))
_SIGN_OUT = PreparedSql(delete(SIGN_INS).where(_HAS_TOKEN))
_INVITATION = ""  # an invitation is a sign-in with the name of no key
_IS_INVITED = PreparedSql(_SIGNED_IN.where(SIGN_INS.c.name == bindparam("name")))
_END_INVITATIONS = PreparedSql(delete(SIGN_INS).where(SIGN_INS.c.name == bindparam("name")))
_EXPIRE = PreparedSql(delete(SIGN_INS).where(SIGN_INS.c.expires < bindparam("now")))


@dataclass(frozen=True, slots=True)
class Key:
    name: str
    role: Role
    pools: list[str]  # empty for all
    created: datetime
    revoked: datetime | None

    def has(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


def _keys(session: Session, statement: PreparedSql, **values: object) -> list[Key]:
    rows = typed(session.run(statement, **values), tuple[str, Role, str, Recorded, Recorded | None], KEYS)
    return [
        Key(name, role, _pools(pools), datetime_of(created, UTC), revoked and datetime_of(revoked, UTC))
        for name, role, pools, created, revoked in rows
    ]


def _pools(stored: str) -> list[str]:
    try:
        return msgspec.json.decode(stored, type=list[str])
    except msgspec.DecodeError as error:
        raise Damaged("a key's list of pools cannot be read") from error


def _digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def create(session: Session, name: str, role: Role, pools: list[str], secret: str | None = None) -> str:
    if any(key.name == name for key in all_keys(session)):
        raise Refused(Problem(f"there is, or was, a key named {name!r}, and the log may name it", "name"))
    secret, limits = secret or f"rl_{secrets.token_urlsafe(32)}", orjson.dumps(pools).decode()
    if role == "admin":
        session.run(_END_INVITATIONS, name=_INVITATION)
    session.run(_CREATE, name=name, digest=_digest(secret), role=role, pools=limits, created=now(), revoked=None)
    return secret


def all_keys(session: Session) -> list[Key]:
    return _keys(session, _ALL)


def revoke(session: Session, name: str) -> None:
    if name not in (names := [key.name for key in all_keys(session)]):
        raise NotFound(f"there is no key named {name!r}{suggest(name, names)}")
    session.run(_REVOKE, key=name, now=now())


def key_of(session: Session, secret: str) -> Key | None:
    return next(iter(_keys(session, _WITH_SECRET, digest=_digest(secret))), None)


def sign_in(session: Session, name: str, seconds: int) -> str:
    token = secrets.token_urlsafe(32)
    session.run(_EXPIRE, now=now())
    session.run(_SIGN_IN, digest=_digest(token), name=name, expires=now() + seconds * 1_000_000)
    return token


def key_of_sign_in(session: Session, token: str) -> Key | None:
    return next(iter(_keys(session, _WITH_TOKEN, digest=_digest(token), now=now())), None)


def sign_out(session: Session, token: str) -> None:
    session.run(_SIGN_OUT, digest=_digest(token))


def invite(session: Session, seconds: int) -> str:
    return sign_in(session, _INVITATION, seconds)


def is_invited(session: Session, code: str) -> bool:
    return bool(session.run(_IS_INVITED, digest=_digest(code), now=now(), name=_INVITATION))
