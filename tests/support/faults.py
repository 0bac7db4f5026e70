"""Runs build/fault-proxy, which spoils requests to one node at random. It follows protocols 4 and 5, and LZ4."""

import json
import subprocess

from lab.cassandra import PORT
from lab.install import PROGRAM

FAULTS = (
    "delay",  # forwarded after up to `longest_delay` seconds
    "timeout",  # answered with a timeout, and never applied
    "lost_reply",  # applied, then answered with a timeout
    "late",  # answered with a timeout, and applied up to `longest_lateness` seconds later
    "cut",  # the connection is cut, and it is not applied
    "cut_reply",  # applied, then the connection is cut
    "overloaded",
    "unavailable",
    "unprepared",
)


class FaultProxy:
    """Each of `FAULTS` takes a rate, which holds for the requests in `on`, or a pair of a rate and its own requests.

    Requests are named with commas: the opcodes query, prepare, execute and batch; read, for an EXECUTE of a SELECT;
    and write, for any other EXECUTE or a BATCH. A client reaches the other nodes of a cluster directly.

    Leaving the `with` block waits for the late writes, and sets `counts` to the number of each fault.
    """

    def __init__(self, address, seed=0, *, on="execute,batch", longest_delay=0.05, longest_lateness=0.4, **faults):
        command = [PROGRAM.with_name("fault-proxy"), address, PORT, seed, longest_delay, longest_lateness]
        for fault, rule in faults.items():
            rate, requests = rule if isinstance(rule, tuple) else (rule, on)
            command.append(f"{fault}={rate}:{requests}")
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self._process = subprocess.Popen(list(map(str, command)), text=True, **pipes)
        port = self._process.stdout.readline()
        assert port, self._process.communicate()[1]
        self.port = int(port)
        self.url = f"cql://127.0.0.1:{self.port}"
        self.counts = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            report, complaints = self._process.communicate(timeout=60)
        finally:
            self._process.kill()
        assert self._process.returncode == 0, complaints
        self.counts = json.loads(report)
        print(f"{self.url} made {self.counts}\n{complaints}", end="")
