"""Runs a command, and measures what it and the servers spent."""

import ctypes
import os
import signal
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

type Command = Sequence[str | Path]

_PR_SET_CHILD_SUBREAPER = 36
# Keeps Spark on loopback, and keeps the AWS SDK inside the Java tools from looking for a metadata service.
_ENVIRONMENT = {"AWS_EC2_METADATA_DISABLED": "true", "SPARK_LOCAL_IP": "127.0.0.1"}
# A child's ru_maxrss starts at the size of the process that forked it. So a small shell forks the command and exits,
# and we adopt the orphan. It waits for a line on stdin, so that the shell can neither reap it nor add to its time.
_LAUNCHER = 'exec 3<&0; (read -r _ <&3 && exec "$@" 3<&-) >stdout 2>stderr & echo $!'


class BenchError(Exception):
    """The benchmark cannot give a true figure."""


@dataclass(frozen=True)
class Usage:
    """What one command cost."""

    wall: float  # seconds
    cpu: float  # seconds, user and system
    peak_mib: float  # resident
    stdout: str
    stderr: str


def run(command: Command, folder: Path, expected: int = 0) -> Usage:
    """Runs `command` in `folder`, which also takes its output. Raises unless it ends with the expected status."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))):
        raise OSError(ctypes.get_errno(), "cannot adopt orphaned processes")
    with subprocess.Popen(
        ["sh", "-c", _LAUNCHER, "sh", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=folder,
        env=os.environ | _ENVIRONMENT,
        bufsize=0,
    ) as shell:
        assert shell.stdin and shell.stdout
        pid = int(shell.stdout.readline())
        shell.wait()
        try:
            start = time.perf_counter()
            shell.stdin.write(b"\n")
            _, status, usage = os.wait4(pid, 0)
            wall = time.perf_counter() - start
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            raise
    stdout, stderr = ((folder / name).read_text(errors="replace") for name in ("stdout", "stderr"))
    if (code := os.waitstatus_to_exitcode(status)) != expected:
        raise BenchError(f"{' '.join(map(str, command))}\nended with status {code}:\n{stdout[-2000:]}{stderr[-6000:]}")
    return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, stdout, stderr)


def cpu_seconds(pids: Iterable[int]) -> float:
    """The user and system time that running processes have spent so far."""
    ticks = 0
    for pid in pids:
        after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        ticks += int(after_name[11]) + int(after_name[12])
    return ticks / os.sysconf("SC_CLK_TCK")
