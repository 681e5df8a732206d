"""Events of an earlier format, in today's terms. The stored rows never change.

Format 2 only added types of event, and fields whose absence means what format 1 meant. One value changed its meaning.
"""

from msgspec.structs import replace

from projections.events.codec import E
from projections.events.pools import NewPool, RulesChange

# In format 1, `active_days` 0 listed a player on the day of their game alone. Now 0 is "no limit".
_THE_SAME_DAY = 0.5


def upcast(event: E, format: int) -> E:
    if format == 1 and isinstance(event, NewPool | RulesChange) and event.params.get("active_days") == 0:
        return replace(event, params=event.params | {"active_days": _THE_SAME_DAY})
    return event
