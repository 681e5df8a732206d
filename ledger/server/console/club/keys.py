"""Making and revoking keys."""

from starlette.responses import Response

from ledger.application import Ledger
from ledger.server.console.pages import page
from ledger.server.console.visit import Visit
from ledger.store.keys import ROLES
from projections.errors import Problem, Refused


async def keys(visit: Visit, refusal: Refused | None = None, secret: str | None = None) -> Response:
    rows, pools = await visit.run(lambda ledger: (ledger.keys(), ledger.pools()), "read")
    rows.sort(key=lambda key: key.revoked is not None)
    return visit.render("club/keys", 422 if refusal else 200, rows=rows, pools=pools, refusal=refusal, secret=secret)


async def create(visit: Visit) -> Response:
    pools = [pool for field, pool in visit.form.items() if field.startswith("pool_")]

    def make(ledger: Ledger) -> str:
        for role in ROLES:
            if role == visit.get("role"):
                return ledger.create_key(visit.need("name").strip(), role, pools)
        raise Refused(Problem("choose what the key may do"))

    try:
        secret = await visit.write(make)
    except Refused as refusal:
        return await keys(visit, refusal)
    return await keys(visit, secret=secret)


async def revoke(visit: Visit) -> Response:
    name = visit.need("key")
    if visit.key and name == visit.key.name:  # so that there is always an admin left
        return await keys(visit, Refused(Problem("you are signed in with that key; sign in with another first")))
    await visit.write(lambda ledger: ledger.revoke_key(name))
    return visit.redirect(visit.url("/manage/keys"))


ROUTES = [
    page("/manage/keys", keys, "admin"),
    page("/manage/keys", create, "admin", "POST"),
    page("/manage/keys/revoke", revoke, "admin", "POST"),
]
