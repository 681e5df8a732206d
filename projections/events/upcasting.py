"""Events of an earlier format, in today's terms. The stored rows never change.

Later formats mostly add types of event, and fields whose absence means what it meant before. The rest is here.
"""

from msgspec.structs import replace

from projections.events.codec import E
from projections.events.pools import NewPool, Rerate, RulesChange

# In format 1, `active_days` 0 listed a player on the day of their game alone. Now 0 is "no limit".
_THE_SAME_DAY = 0.5

# By system, the parameters that came with format 3, each with the value that gives the ratings and boards of before.
BEFORE_FORMAT_3: dict[str, dict[str, float]] = {
    "bayes": {"revision": 1, "retire_days": 0},
    "elo": {"retire_days": 0},
    "glicko2": {"period_days": 1, "retire_days": 0},
    "weng-lin": {"retire_days": 0},
}


def upcast(event: E, format: int) -> E:
    if format < 2 and isinstance(event, NewPool | RulesChange) and event.params.get("active_days") == 0:
        event = replace(event, params=event.params | {"active_days": _THE_SAME_DAY})
    if format < 3 and isinstance(event, NewPool | Rerate):
        event = replace(event, params=event.params | BEFORE_FORMAT_3.get(str(event.system), {}))
    return event
