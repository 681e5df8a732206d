from projections.recorded.positions import *  # noqa: F403
