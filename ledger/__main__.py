"""The `rating-ledger` command."""

import gc
import os
import signal
import sys


def start() -> None:
    # Neither the imports nor the events, which come and go by the million, leave cycles for the collector to find.
    gc.set_threshold(200_000, 50, 100)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads that only spin
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)  # a terminal that closes is like Ctrl-C
    try:
        from ledger.cli.main import main  # here, so that Ctrl-C during the imports shows no traceback either

        main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    start()
