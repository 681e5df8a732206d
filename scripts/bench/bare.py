"""The yardstick for the server: a FastAPI route that commits one SQLite row, as durably as a ledger does."""

import socket
import sqlite3
import sys

import uvicorn
from fastapi import FastAPI, Request

app = FastAPI()


@app.post("/v1/events")
async def store(request: Request) -> dict[str, int | None]:
    return {"position": db.execute("INSERT INTO events VALUES (?)", (await request.body(),)).lastrowid}


if __name__ == "__main__":
    db = sqlite3.connect(sys.argv[1], isolation_level=None)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS events (body)")
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
