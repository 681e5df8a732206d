from projections.recorded.players import *  # noqa: F403
