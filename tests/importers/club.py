"""A club's table of results, and what tests do to it."""

HEADER = "date,white,black,result"
JANUARY = ["2024-01-05,Ana,Bo,1-0", "2024-01-12,Bo,Cy,1-0", "2024-01-19,Cy,Ana,0-1", "2024-01-26,Di,Ana,1/2-1/2"]
FEBRUARY = [row.replace("-01-", "-02-") for row in JANUARY]
MARCH = [row.replace("-01-", "-03-") for row in JANUARY]


def counts(summary):
    return summary.appended, summary.duplicates


def ids_in(ledger):
    return [row["id"] for row in ledger.log(types=["game"]).rows]


def changed(rows, index, old, new):
    return [row.replace(old, new) if place == index else row for place, row in enumerate(rows)]


def table(header, *rows):
    """With a date before each row."""
    return "\n".join([f"Date,{header}", *(f"2026-03-14,{row}" for row in rows)])
