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
    folder: Path

    @property
    def json(self):
        return json.loads(self.stdout.splitlines()[-1])

    def table(self, table=None):
        """The entry of the only table, or of the one named."""
        (entry,) = [t for t in self.json["tables"] if table in (None, t["name"].split(".")[1])]
        return entry

    def findings(self, table=None):
        """Those that are not 0."""
        entry = self.table(table)
        names = ("matching", "missing", "extra", "different", "retimed", "repaired")
        return {name: entry[name] for name in names if entry[name]}

    def report(self, table=None, file="report_file"):
        with (self.folder / self.table(table)[file]).open() as lines:
            return [json.loads(line) for line in lines]

    def counts(self, table=None):
        """(written, rejected, skipped)"""
        entry = self.table(table)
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

    def finish(self, process, expect=0):
        stdout, stderr = process.communicate(timeout=300)
        codes = expect if isinstance(expect, tuple) else (expect,)
        assert process.returncode in codes, f"exit {process.returncode}\n{stdout}\n{stderr}"
        return Result(process.returncode, stdout, stderr, self.folder)

    def run(self, *arguments, expect=0, env=None):
        return self.finish(self.start(*arguments, env=env), expect)

    def copy(self, *arguments, expect=0, env=None):
        return self.run("copy", *arguments, "--json", expect=expect, env=env)

    def verify(self, *arguments, expect=0):
        return self.run("verify", *arguments, "--json", expect=expect)

    @staticmethod
    def peak_memory(process):
        """Watches a process until it ends, and returns the most bytes that it held."""
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *(int(size) << 10 for size in re.findall(r"VmHWM:\s+(\d+)", status))])
            time.sleep(0.005)
        return peak

    def written(self, checkpoint="checkpoint.json", count="written"):
        """The rows in the checkpoints of unfinished jobs."""
        checkpoints = [json.loads(file.read_text()) for file in self.folder.glob(f".cqlferry/*/{checkpoint}")]
        return sum(t["counts"].get(count, 0) for c in checkpoints if not c["finished"] for t in c["acknowledged"])

    def start_copy(self, *arguments, until, rate=2000):
        """Starts a slow copy, and returns once its checkpoint has `until` rows."""
        process = self.start("copy", *arguments, "--json", "--rate", rate)
        self.wait_for(process, until)
        return process

    def wait_for(self, process, rows, **which):
        deadline = time.monotonic() + 120
        while self.written(**which) < rows:
            assert process.poll() is None, process.communicate()
            assert time.monotonic() < deadline
            time.sleep(0.05)
