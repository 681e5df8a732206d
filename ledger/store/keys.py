"""API keys, and the console's sign-ins. Only digests are stored: the secrets are random, so SHA-256 is enough."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any, ClassVar, Literal, get_args
from weakref import WeakSet

import msgspec
import orjson
from sqlalchemy import Select, bindparam, delete, insert, null, select, update

from ledger.store import schema
from ledger.store.batch_writer import now
from ledger.store.errors import Damaged
from ledger.store.recorder import Recorded
from ledger.store.schema import KEYS, SIGN_INS
from ledger.store.session import Driver, Session, typed
from ledger.store.statements import PreparedSql
from projections.days import datetime_of
from projections.errors import NotFound, Problem, Refused, suggest

Role = Literal["reader", "scorer", "service", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)  # each includes those before it
INVITATION_DAYS = 7

# The digest of a key that waits for its scorer: this, and then the digest of the invitation's code. No secret has it.
_INVITED = "invited:"
_KEYS = select(KEYS.c.name, KEYS.c.digest, KEYS.c.role, KEYS.c.pools, KEYS.c.created, KEYS.c.revoked)
_IN_FORCE = KEYS.c.revoked.is_(None)
_HAS_TOKEN = SIGN_INS.c.digest == bindparam("digest")
_SIGNED_IN = select(SIGN_INS.c.name).where(_HAS_TOKEN, SIGN_INS.c.expires >= bindparam("now"))


class _KeyQuery:
    """A query of the keys, in two forms. The table of an earlier release has no column `may` until a key needs it."""

    _migrated: ClassVar[WeakSet[Driver]] = WeakSet()

    def __init__(self, query: Select[Any]) -> None:
        self._with_may = PreparedSql(query.add_columns(KEYS.c.may))
        self._without_may = PreparedSql(query.add_columns(null()))

    def run(self, session: Session, **values: object) -> list["Key"]:
        has_may = session.driver in self._migrated or schema.has_column(session, KEYS.c.may)
        if has_may and not session.in_transaction:  # which might yet be rolled back
            self._migrated.add(session.driver)
        rows = session.run(self._with_may if has_may else self._without_may, **values)
        return [
            _key(*row) for row in typed(rows, tuple[str, str, Role, str, Recorded, Recorded | None, str | None], KEYS)
        ]


_ALL = _KeyQuery(_KEYS.order_by(KEYS.c.created))
_WITH_DIGEST = _KeyQuery(_KEYS.where(_IN_FORCE, KEYS.c.digest == bindparam("digest")))
_WITH_TOKEN = _KeyQuery(_KEYS.where(_IN_FORCE, KEYS.c.name.in_(_SIGNED_IN)))
_CREATE = PreparedSql(insert(KEYS).values({each.name: bindparam(each.name) for each in _KEYS.selected_columns}))
_UPDATE = update(KEYS).where(_IN_FORCE, KEYS.c.name == bindparam("key"))
_SET_MAY = PreparedSql(_UPDATE.values(may=bindparam("types")))
_SET_DIGEST = PreparedSql(_UPDATE.values(digest=bindparam("new_digest")))
_REVOKE = PreparedSql(_UPDATE.values(revoked=bindparam("now")))
_SIGN_IN = PreparedSql(insert(SIGN_INS))
_SIGN_OUT = PreparedSql(delete(SIGN_INS).where(_HAS_TOKEN))
_INVITATION = ""  # the first admin's invitation is a sign-in with the name of no key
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
    may: list[str] = field(default_factory=list)  # types of event that it may send besides its role's
    invited: bool = False  # it has no secret yet, since its link has not been used

    def has(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


def _key(name: str, digest: str, role: Role, pools: str, created: int, revoked: int | None, may: str | None) -> Key:
    return Key(
        name,
        role,
        _list_in(pools),
        datetime_of(created, UTC),
        None if revoked is None else datetime_of(revoked, UTC),
        _list_in(may or "[]"),
        invited=digest.startswith(_INVITED),
    )


def _list_in(stored: str) -> list[str]:
    try:
        return msgspec.json.decode(stored, type=list[str])
    except msgspec.DecodeError as error:
        raise Damaged("a key's list of pools or of events cannot be read") from error


def _digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def create(session: Session, name: str, role: Role, pools: list[str], secret: str, may: Sequence[str] = ()) -> None:
    _insert(session, name, role, pools, _digest(secret))
    if may:
        schema.add_column(session, KEYS.c.may)
        session.run(_SET_MAY, key=name, types=orjson.dumps(may).decode())
    if role == "admin":
        session.run(_END_INVITATIONS, name=_INVITATION)


def invite_scorer(session: Session, name: str, pools: list[str], code: str) -> None:
    _insert(session, name, "scorer", pools, _INVITED + _digest(code))


def _insert(session: Session, name: str, role: Role, pools: list[str], digest: str) -> None:
    if any(key.name == name for key in all_keys(session)):
        raise Refused(Problem(f"there is, or was, a key named {name!r}, and the log may name it", "name"))
    limits = orjson.dumps(pools).decode()
    session.run(_CREATE, name=name, digest=digest, role=role, pools=limits, created=now(), revoked=None)


def invited_scorer(session: Session, code: str) -> Key | None:
    """The key that waits for whoever has this code, unless its time is up."""
    earliest = datetime_of(now(), UTC) - timedelta(days=INVITATION_DAYS)
    return next(
        (key for key in _WITH_DIGEST.run(session, digest=_INVITED + _digest(code)) if key.created >= earliest), None
    )


def set_secret(session: Session, name: str, secret: str) -> None:
    session.run(_SET_DIGEST, key=name, new_digest=_digest(secret))


def all_keys(session: Session) -> list[Key]:
    return _ALL.run(session)


def revoke(session: Session, name: str) -> None:
    if name not in (names := [key.name for key in all_keys(session)]):
        raise NotFound(f"there is no key named {name!r}{suggest(name, names)}")
    session.run(_REVOKE, key=name, now=now())


def key_of(session: Session, secret: str) -> Key | None:
    return next(iter(_WITH_DIGEST.run(session, digest=_digest(secret))), None)


def sign_in(session: Session, name: str, seconds: int) -> str:
    token = secrets.token_urlsafe(32)
    session.run(_EXPIRE, now=now())
    session.run(_SIGN_IN, digest=_digest(token), name=name, expires=now() + seconds * 1_000_000)
    return token


def key_of_sign_in(session: Session, token: str) -> Key | None:
    return next(iter(_WITH_TOKEN.run(session, digest=_digest(token), now=now())), None)


def sign_out(session: Session, token: str) -> None:
    session.run(_SIGN_OUT, digest=_digest(token))


def invite(session: Session, seconds: int) -> str:
    return sign_in(session, _INVITATION, seconds)


def is_invited(session: Session, code: str) -> bool:
    return bool(session.run(_IS_INVITED, digest=_digest(code), now=now(), name=_INVITATION))
