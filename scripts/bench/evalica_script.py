"""The peer of a rebuild: pandas reads a CSV, and evalica's Elo, which is in Rust, rates it. It stores nothing."""

import sys

sys.modules["pyarrow"] = None  # type: ignore[assignment]  # the script is faster where pandas cannot find it

import evalica  # noqa: E402
import pandas as pd  # noqa: E402

WINNERS = {"1-0": evalica.Winner.X, "1/2-1/2": evalica.Winner.Draw, "0-1": evalica.Winner.Y}

if __name__ == "__main__":
    games = pd.read_csv(sys.argv[1], usecols=["white", "black", "result"])
    rated = evalica.elo(games["white"], games["black"], games["result"].map(WINNERS), initial=1500, k=32, solver="pyo3")
    print(rated.scores.head(10))
