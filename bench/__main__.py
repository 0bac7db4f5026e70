"""Runs the benchmark."""

import fcntl
import signal
import sys

from bench.ceiling import time_ceiling
from bench.cluster import SOURCE, TARGETS
from bench.copies import time_copies
from bench.options import parse
from bench.process import BenchError
from bench.verifies import time_verifies
from lab import install


def main() -> None:
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are removed then too
    with (install.CACHE / "bench.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BenchError("another benchmark is running") from None
        if options.stop:
            for cluster in (SOURCE, *TARGETS.values()):
                cluster.remove()
            return
        if options.copies:
            time_copies(options)
        if options.verifies:
            time_verifies(options)
        if options.ceiling:
            time_ceiling(options)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
