"""The pages on which a club runs its ladder."""

from ledger.server.console.club import (
    backups,
    editing,
    identity,
    keys,
    managing,
    matchups,
    new_pool,
    recording,
    seasons,
    tuning,
    uploading,
    welcome,
)

_MODULES = (
    welcome,
    backups,
    recording,
    editing,
    matchups,
    managing,
    identity,
    new_pool,
    seasons,
    tuning,
    keys,
    uploading,
)
ROUTES = [route for module in _MODULES for route in module.ROUTES]
