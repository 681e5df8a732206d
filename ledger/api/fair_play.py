"""Verdicts. Each answers with whom it moves, and a dry run gives the same answer."""

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from ledger.admission.text import When
from ledger.api.appending import Appending, Batch
from ledger.api.ratings import check_page
from projections.errors import Problem, Refused
from projections.events import Reason
from projections.views.correction import Correction


class VerdictOptions(TypedDict, total=False):
    note: str | None
    dry_run: bool
    by: str | None
    limit: int | None  # on the rows of the answer


class FairPlay(Appending):
    def ban(
        self,
        *players: str,
        reason: Reason,
        since: When | None = None,
        keep_wins: bool = False,
        **options: Unpack[VerdictOptions],
    ) -> Correction:
        """Closes accounts. For cheating, every rating becomes what it would be had they never played."""
        fields = {"type": "ban", "reason": reason, "since": since, "keep_wins": keep_wins}
        return self._judge([fields | {"player": player} for player in dict.fromkeys(players)], options)

    def unban(self, *players: str, **options: Unpack[VerdictOptions]) -> Correction:
        return self._judge([{"type": "unban", "player": player} for player in dict.fromkeys(players)], options)

    def void(
        self, *targets: str, pool: str | None = None, batch: int | None = None, **options: Unpack[VerdictOptions]
    ) -> Correction:
        """Strikes games, tallies, tournaments or openings: by id, or all in the batch that holds position `batch`."""
        return self._judge(self._strikes("void", targets, pool, batch), options)

    def unvoid(
        self, *targets: str, pool: str | None = None, batch: int | None = None, **options: Unpack[VerdictOptions]
    ) -> Correction:
        return self._judge(self._strikes("unvoid", targets, pool, batch), options)

    def merge(self, player: str, *, into: str, **options: Unpack[VerdictOptions]) -> Correction:
        """Rates `into` as if they had played both accounts' games."""
        return self._judge([{"type": "merge", "player": player, "into": into}], options)

    def unmerge(self, player: str, **options: Unpack[VerdictOptions]) -> Correction:
        return self._judge([{"type": "unmerge", "player": player}], options)

    def _strikes(self, kind: str, targets: Sequence[str], pool: str | None, batch: int | None) -> list[dict[str, Any]]:
        events = [{"type": kind, "pool": self._only(pool), "target": target} for target in dict.fromkeys(targets)]
        return [*events, *([] if batch is None else [{"type": kind, "batch": batch}])]

    def _judge(self, verdicts: list[dict[str, Any]], options: VerdictOptions) -> Correction:
        check_page(options.get("limit"))
        if not verdicts:
            raise Refused(Problem("the verdict names nobody and nothing"))
        self.database.require()
        events = [verdict | {"note": options.get("note")} for verdict in verdicts]
        batch = Batch(events, options.get("by"), True, options.get("limit"))
        receipt = self._append_built(batch, options.get("dry_run", False))
        assert receipt.correction
        return receipt.correction
