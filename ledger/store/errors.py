"""What can be wrong with a stored ledger."""

from projections.errors import LedgerError, NotFound, Unavailable

LOCKED = "the database is locked by another process"
FULL = "the database's disk is full"
FAILING = "the database's disk is full or failing"
REPLACED = "the database's files were deleted or replaced"
DOWN = "the database cannot be used just now"


class Located(LedgerError):
    """Its message says where the database is. `brief` does not, and may be told to strangers."""

    def __init__(self, message: str, brief: str) -> None:
        super().__init__(message)
        self.brief = brief


class NoLedger(Located, NotFound):
    pass


class DatabaseFault(Located, Unavailable):
    pass


class Damaged(LedgerError):
    def __init__(self, what: str, position: int | None = None) -> None:
        place = f" at position {position}" if position else ""
        super().__init__(f"the ledger is damaged{place}: {what}. `rating-ledger audit` checks all of it")
        self.what, self.position = what, position
