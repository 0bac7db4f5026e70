"""Runs cqlferry as a user would."""

import json
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from lab.install import PROGRAM


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout.splitlines()[-1])

    def counts(self, table=None):
        """(written, rejected, skipped) of the only table, or of the one named."""
        (entry,) = [t for t in self.json["tables"] if table in (None, t["name"].split(".")[1])]
        assert entry["read"] == entry["written"] + entry["rejected"] + entry["skipped"]
        return entry["written"], entry["rejected"], entry["skipped"]


class Program:
    def __init__(self, folder):
        self.folder = folder
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.wait()

    def start(self, *arguments, env=None, **streams):
        command = [os.environ.get("CQLFERRY_PROGRAM", PROGRAM), *map(str, arguments)]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        self._started.append(
            subprocess.Popen(command, cwd=self.folder, env=os.environ | (env or {}), text=True, **streams)
        )
        return self._started[-1]

    @staticmethod
    def finish(process, expect=0):
        stdout, stderr = process.communicate(timeout=300)
        assert process.returncode == expect, f"exit {process.returncode}\n{stdout}\n{stderr}"
        return Result(process.returncode, stdout, stderr)

    def run(self, *arguments, expect=0, env=None):
        return self.finish(self.start(*arguments, env=env), expect)

    def copy(self, *arguments, expect=0, env=None):
        return self.run("copy", *arguments, "--json", expect=expect, env=env)

    @staticmethod
    def peak_memory(process):
        """Watches a process until it ends, and returns the most bytes that it held."""
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *(int(size) << 10 for size in re.findall(r"VmHWM:\s+(\d+)", status))])
            time.sleep(0.005)
        return peak

    def written(self):
        """The rows in the checkpoints of unfinished jobs."""
        checkpoints = [json.loads(file.read_text()) for file in self.folder.glob(".cqlferry/*/checkpoint.json")]
        return sum(t["counts"]["written"] for c in checkpoints if not c["finished"] for t in c["acknowledged"])

    def start_copy(self, *arguments, until, rate=2000):
        """Starts a slow copy, and returns once its checkpoint has `until` rows."""
        process = self.start("copy", *arguments, "--json", "--rate", rate)
        self.wait_for(process, until)
        return process

    def wait_for(self, process, rows):
        deadline = time.monotonic() + 120
        while self.written() < rows:
            assert process.poll() is None, process.communicate()
            assert time.monotonic() < deadline
            time.sleep(0.05)
