"""A verdict or an adjustment as a form of the desk proposes it: its events, their preview, and storing them once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, Literal, NamedTuple

import orjson

from ledger.admission.batch import EVERY_MOVE, MoveFilter, Overtaken
from ledger.application import Ledger
from ledger.queries.fair_play.between import voids_between
from ledger.queries.fair_play.verdicts import given_together
from ledger.queries.players.search import player_meant
from ledger.writer import Batch, Receipt
from projections.errors import NotFound, Problem, Refused

ROWS = 50
FIELDS = {
    "ban": ("player", "reason", "since", "games"),
    "unban": ("player", "reason"),
    "clear": ("player",),
    "void": ("pool", "target", "batch", "with_edits"),
    "between": ("player", "opponent", "pool", "since"),
    "unvoid": ("pool", "target", "batch"),
    "merge": ("player", "into"),
    "unmerge": ("player",),
    "undo": ("target", "together"),
    "adjustment": ("player", "pool", "category", "points"),
}
KINDS_OF_BAN = ("exact", "keep_wins", "refund")  # the values of `games`
_ACCOMPLICE = re.compile(r"also_[0-9]{1,3}")  # a ban's further players, each in a field of its own
_MOST_TRIES = 3


class Confirmed(NamedTuple):
    position: int  # of its first event
    when: Literal["now", "before"]


def accomplices_in(fields: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if _ACCOMPLICE.fullmatch(name) and value}


@dataclass(frozen=True)
class Proposal:
    terms: dict[str, str]  # the form's `type`, and those of its fields that are filled in
    note: str | None

    @staticmethod
    def of(fields: Mapping[str, str]) -> "Proposal":
        if (kind := fields.get("type") or "ban") not in FIELDS:
            raise Refused(Problem(f"must be one of {', '.join(FIELDS)}", "type"))
        terms = {"type": kind} | {name: fields[name] for name in FIELDS[kind] if fields.get(name)}
        return Proposal(terms | (accomplices_in(fields) if kind == "ban" else {}), fields.get("note") or None)

    @property
    def kind(self) -> str:
        return self.terms["type"]

    @property
    def fields(self) -> dict[str, str]:
        return self.terms | ({"note": self.note} if self.note else {})

    def changed(self, **terms: str) -> "Proposal":
        return replace(self, terms=self.terms | terms)

    def preview(self, ledger: Ledger, moves: MoveFilter = EVERY_MOVE) -> Receipt:
        """Its correction has one row more than a page, if there is a next page."""
        batch = Batch(self._events(ledger), changes=True, limit=ROWS + 1, moves=moves)
        return ledger.writer.append_built(batch, dry_run=True)

    def stored_after(self, ledger: Ledger, position: int) -> Confirmed | None:
        """Whether the desk has stored this since that position. With no note, any note will do."""
        for row in ledger.log(after=position, types=["void" if self.kind == "between" else self.kind]).rows:
            if row.get("id", "").startswith(self._stem) and self.note in (None, row.get("note")):
                return Confirmed(row["position"], "before")
        return None

    def store(self, ledger: Ledger, after: int, shown: str) -> Confirmed | None:
        """For a preview that was opened `after` a position, and had the digest `shown`.

        If something was decided since, and the preview is no longer the same, it stores nothing and gives None.
        """
        id = f"{self._stem}-{digest([self.note, after])}"
        previewed_at = after
        for _ in range(_MOST_TRIES):
            if earlier := self.stored_after(ledger, after):
                return earlier
            events = [event | {"id": f"{id}-{number}"} for number, event in enumerate(self._events(ledger), 1)]
            try:
                is_new = ledger.writer.append_built(Batch(events, previewed_at=previewed_at)).appended > 0
            except Overtaken:
                is_new = False
            if stored := self.stored_after(ledger, after):
                return Confirmed(stored.position, "now" if is_new else "before")
            preview = self.preview(ledger)
            if preview.correction and preview.correction.duplicate:
                return Confirmed(preview.correction.position, "before")
            if digest_of(preview) != shown:
                break
            previewed_at = preview.position
        return None

    @property
    def _stem(self) -> str:
        """How the ids of its events begin."""
        return f"desk-{digest(sorted(self.terms.items()))}"

    def _events(self, ledger: Ledger) -> list[dict[str, Any]]:
        try:
            return [event | {"note": self.note} for event in self._without_note(ledger)]
        except NotFound as missing:
            raise Refused(Problem(str(missing))) from None

    def _without_note(self, ledger: Ledger) -> list[dict[str, Any]]:
        event: dict[str, Any] = {name: self.terms[name] for name in ("type", *FIELDS[self.kind]) if name in self.terms}
        match self.kind:
            case "ban":
                if (games := event.pop("games", "exact")) not in KINDS_OF_BAN:
                    raise Refused(Problem(f"must be one of {', '.join(KINDS_OF_BAN)}", "games"))
                event |= {} if games == "exact" else {games: True}
                players = [self._need("player"), *accomplices_in(self.terms).values()]
                return [event | {"player": player} for player in dict.fromkeys(players)]
            case "unban" if event.get("reason") == "all":
                event["all"] = bool(event.pop("reason"))
            case "void" | "unvoid" if "batch" in event:
                event["batch"] = self._position("batch")
                event |= {"with_edits": True} if "with_edits" in event else {}
            case "between":
                players = [self._need("player"), self._need("opponent")]
                return ledger.ask(voids_between, *players, since=event.get("since"), pool=event.get("pool"))
            case "undo":
                target = self._position("target")
                together = ledger.ask(given_together, target) if "together" in event else []
                return [{"type": "undo", "target": position} for position in reversed(together or [target])]
            case "adjustment":  # which would enrol a player who is not known
                event |= {"player": str(ledger.ask(player_meant, self._need("player"))), "points": self._points()}
        return [event]

    def _need(self, name: str) -> str:
        if name not in self.terms:
            raise Refused(Problem("is missing", name))
        return self.terms[name]

    def _position(self, name: str) -> int:
        if not re.fullmatch("[1-9][0-9]{0,8}", self._need(name)):
            raise Refused(Problem("must be a whole number from 1", name))
        return int(self.terms[name])

    def _points(self) -> float:
        try:
            return float(self._need("points").replace("−", "-"))
        except ValueError:
            raise Refused(Problem(f"{self.terms['points'][:40]!r} is not a number", "points")) from None


def digest_of(preview: Receipt) -> str:
    """Of what an admin goes by in a preview, whichever page of its moves they are on."""
    if (done := preview.correction) is None:
        return digest([[change.player, change.before, change.after] for change in preview.changes])
    counts = done.moved, done.gained, done.lost, done.lost_a_point
    return digest([done.subject, [each.text for each in done.consequences], counts])


def digest(content: object) -> str:
    return sha256(orjson.dumps(content)).hexdigest()[:12]
