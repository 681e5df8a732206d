"""Programs that some tests need."""

import os

import pytest


def missing(program, install):
    """Skips the test, and says how to get the program. Where CI is set, it fails instead."""
    message = f"{program} is not installed. To install it: {install}"
    if os.environ.get("CI"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)
