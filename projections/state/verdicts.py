from projections.recorded.verdicts import *  # noqa: F403
