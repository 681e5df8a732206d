"""The `rating-ledger` command."""

import sys


def start() -> None:
    try:
        from ledger.cli.main import main  # here, so that Ctrl-C during the imports shows no traceback either

        main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    start()
