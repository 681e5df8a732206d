"""The ways to say where a database is: a path, a URL, or libpq's `host=… dbname=…`."""

import os
import re
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from projections.errors import LedgerError

NEEDS_POSTGRES = "PostgreSQL needs the extra [postgres] of this package"
_POSTGRES = "postgresql+psycopg"
_KEYWORDS = re.compile(r"\s*([a-z_]+\s*=.*\s)?(host|hostaddr|port|dbname|user|service)\s*=", re.DOTALL)
# Several hosts, or a socket's folder as the host. SQLAlchemy reads neither.
_LIBPQ_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?(://(?:[^/]*@)?[^/?@]*[,%][^/?@]*(?:[/?][^@]*)?)")
_UNREADABLE = "the database URL cannot be read; one looks like postgresql://user@host/name or sqlite:///ledger.db"


def url_of(target: str | os.PathLike[str]) -> URL:
    """PostgreSQL is always reached through psycopg 3."""
    text = os.fspath(target)
    if isinstance(target, str) and _KEYWORDS.match(text):
        return _from_libpq(text)
    if match := _LIBPQ_URL.fullmatch(text):
        return _from_libpq(f"postgresql{match[1]}")
    if text.startswith("file:"):
        name, _, query = text.partition("?")
        return URL.create("sqlite", database=name, query=dict(parse_qsl(query), uri="true"))
    if "://" not in text:
        return URL.create("sqlite", database=text if text == ":memory:" else str(_absolute(text)))
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise LedgerError(_UNREADABLE) from None
    return _as_postgres(url) if url.get_backend_name() in ("postgres", "postgresql") else url


def shown(url: URL) -> str:
    """For a message: where it is, with no password."""
    place = {name: value for name, value in url.query.items() if name in ("host", "hostaddr", "port", "service")}
    return unquote(url.set(query=place).render_as_string(hide_password=True))


def sqlite_file(url: URL) -> tuple[Path, str]:
    """The file that a SQLite URL names, and the options to open it with, as the query of a `file:` URI."""
    name = url.database or ""
    options = {}
    if "uri" in url.query and name.startswith("file:"):
        name = unquote(urlsplit(name).path)
        options = {key: value for key, value in url.query.items() if key != "uri"}
    if name in ("", ":memory:") or options.get("mode") == "memory" or options.get("vfs") == "memdb":
        raise LedgerError("a database in memory would be gone at once; name a file")
    if options.get("mode") in ("rw", "rwc"):
        del options["mode"]  # only a first write creates the file
    return Path(name).absolute(), urlencode(options)


def _absolute(path: str) -> Path:
    try:
        return Path(path).expanduser().absolute()
    except RuntimeError:
        raise LedgerError(f"there is no home folder {Path(path).parts[0]}") from None


def _from_libpq(text: str) -> URL:
    try:
        from psycopg import ProgrammingError
        from psycopg.conninfo import conninfo_to_dict
    except ImportError:
        raise LedgerError(NEEDS_POSTGRES) from None
    try:
        options = {name: str(value) for name, value in conninfo_to_dict(text).items()}
    except ProgrammingError:  # its message may quote a password
        raise LedgerError(
            _UNREADABLE if "://" in text else "the database's keyword=value list cannot be read"
        ) from None
    user, password, name = (options.pop(key, None) for key in ("user", "password", "dbname"))
    return _as_postgres(URL.create(_POSTGRES, user, password, database=name, query=options))


def _as_postgres(url: URL) -> URL:
    hosts, port = url.query.get("host"), url.query.get("port")
    if isinstance(hosts, str) and isinstance(port, str) and "," not in port:
        # libpq lets several hosts share one port, where SQLAlchemy wants a port for each.
        url = url.update_query_dict({"port": ",".join(port for _ in hosts.split(","))})
    return url.set(drivername=_POSTGRES)
