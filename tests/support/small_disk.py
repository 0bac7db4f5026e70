"""A real file system that can be filled, made without root."""

import errno
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def small_disk(mount_point):
    """Gives the path of a tmpfs of 1 MiB. It is mounted in a user namespace, and reached through its one process."""
    mount_point.mkdir()
    script = 'mount -t tmpfs -o size=1m tmpfs "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, mount_point]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip(f"this machine allows no tmpfs in a user namespace: {holder.stderr.read()}")
        yield Path(f"/proc/{holder.pid}/root{mount_point}")


def take_free_space(file):
    """Grows a file until its disk is full."""
    with file.open("ab", buffering=0) as stream:
        try:
            while True:
                stream.write(bytes(65536))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
