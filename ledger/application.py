"""Ledger: the one Python API, under the command line and the server alike."""

from ledger.api.access import Access
from ledger.api.analysis import Analysis
from ledger.api.browsing import Browsing
from ledger.api.custody import Custody
from ledger.api.fair_play import FairPlay
from ledger.api.importing import Importing
from ledger.api.overviews import Overviews
from ledger.api.upkeep import Upkeep


class Ledger(Importing, Overviews, FairPlay, Upkeep, Browsing, Analysis, Custody, Access):
    """A log of events, and the ratings that follow from it."""
