"""The `rating-ledger` command."""

import gc
import sys


def start() -> None:
    # Neither the imports nor the events, which come and go by the million, leave cycles for the collector to find.
    gc.set_threshold(200_000, 50, 100)
    # The thread that inserts needs the interpreter several times a statement, and by default waits 5 ms each time.
    sys.setswitchinterval(0.0005)
    try:
        from ledger.cli.main import main  # here, so that Ctrl-C during the imports shows no traceback either

        main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    start()
