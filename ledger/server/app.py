"""The web application: the API and the console over one Ledger."""

from fastapi import FastAPI

from ledger.application import Ledger


def create_app(ledger: Ledger, *, public: bool) -> FastAPI:
    app = FastAPI(title="Rating Ledger", docs_url=None, redoc_url=None)
    app.state.ledger, app.state.public = ledger, public

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    try:
        from ledger.server.console import install
    except ImportError:
        return app
    install(app)
    return app
