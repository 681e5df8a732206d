"""Making and revoking keys, and inviting scorers."""

import secrets
from urllib.parse import urljoin

from starlette.responses import Response

from ledger.application import Ledger
from ledger.keys import GRANTABLE, secret_from
from ledger.server.console import cookies
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit, is_this_machine
from ledger.store.keys import INVITATION_DAYS, ROLES
from projections.errors import Problem, Refused
from projections.events import TOPICS


async def keys(
    visit: LiveVisit, refusal: Refused | None = None, secret: str | None = None, link: str | None = None
) -> Response:
    rows, pools = await visit.run(lambda ledger: (ledger.keys(), ledger.pools()), "read")
    rows.sort(key=lambda key: key.revoked is not None)
    return visit.render(
        "club/keys",
        422 if refusal else 200,
        rows=rows,
        pools=pools,
        refusal=refusal,
        secret=secret,
        link=link,
        is_local=is_this_machine(visit.request.url.hostname),
        days=INVITATION_DAYS,
        grantable=[kind for kind in GRANTABLE if kind in TOPICS],
        nonce=secrets.token_hex(),
    )


async def create(visit: LiveVisit) -> Response:
    """The secret follows from the session and the form, so a reload shows it again, and makes no second key."""
    pools = [pool for field, pool in visit.form.items() if field.startswith("pool_")]
    may = [kind for field, kind in visit.form.items() if field.startswith("may_")]
    secret = secret_from(cookies.read(visit.request, "ledger_session"), repr(sorted(visit.form.items())))
    code = secret.removeprefix("rl_")
    is_by_link = visit.get("role") == "invite"

    def make(ledger: Ledger) -> None:
        if ledger.api_keys.authenticate(secret) or ledger.api_keys.invited_scorer(code):
            return
        name = visit.need("name").strip()
        if is_by_link and may:
            raise Refused(Problem("only a service's key can be allowed more events"))
        if is_by_link:
            ledger.invite_scorer(name, pools, code=code)
        elif role := next((role for role in ROLES if role == visit.get("role")), None):
            ledger.create_key(name, role, pools, may=may, secret=secret)
        else:
            raise Refused(Problem("choose what the key may do"))

    try:
        await visit.write(make)
    except Refused as refusal:
        return await keys(visit, refusal)
    if is_by_link:
        return await keys(visit, link=urljoin(str(visit.request.url), visit.url("/welcome", code=code)))
    return await keys(visit, secret=secret)


async def revoke(visit: LiveVisit) -> Response:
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
