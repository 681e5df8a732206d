from projections.recorded.segments import *  # noqa: F403
