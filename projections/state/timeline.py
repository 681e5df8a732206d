from projections.recorded.timeline import *  # noqa: F403
