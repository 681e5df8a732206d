from projections.recorded.decisions import *  # noqa: F403
