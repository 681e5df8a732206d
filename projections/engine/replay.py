from projections.state.replay import *  # noqa: F403
