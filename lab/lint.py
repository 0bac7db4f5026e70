"""Runs the formatters, linters and type checkers. With --fix, the formatters rewrite."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab.install import CACHE, ROOT

_PASSED = CACHE / "clang-tidy"


def _passes(*command: str | Path) -> bool:
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        print(result.stdout, flush=True)
    return result.returncode == 0


def _tidy(entry: dict[str, str]) -> bool:
    """Checks one file, unless it passed with the same settings and the same text, that of its headers included."""
    compiler, *flags = shlex.split(entry["command"])
    del flags[flags.index("-o") :]
    source = subprocess.run(
        [compiler, *flags, "-E", "-P", "-C", entry["file"]], capture_output=True, check=False
    ).stdout
    settings = (ROOT / ".clang-tidy").read_bytes() + os.fsencode(compiler)
    mark = _PASSED / hashlib.sha256(settings + source.replace(os.fsencode(ROOT), b"")).hexdigest()
    prefix = Path(compiler).parents[1]
    toolchain = [
        "--target=x86_64-conda-linux-gnu",
        f"--gcc-toolchain={prefix}",
        f"--sysroot={prefix}/x86_64-conda-linux-gnu/sysroot",
    ]
    if mark.exists() or _passes("clang-tidy", "--quiet", entry["file"], "--", *flags, *toolchain):
        mark.touch()
    return mark.exists()


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--fix", action="store_true")
    fix = parser.parse_args().fix
    sources = sorted([*ROOT.glob("src/**/*.cpp"), *ROOT.glob("src/**/*.h")])
    results = [
        _passes("clang-format", *(["-i"] if fix else ["--dry-run", "-Werror"]), *sources),
        _passes("ruff", "format", *([] if fix else ["--check"])),
        _passes("ruff", "check", *(["--fix"] if fix else [])),
        _passes("mypy", f"--cache-dir={CACHE / 'mypy'}"),
        _passes("shellcheck", "dev", ".ci/run"),
    ]
    _PASSED.mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results += pool.map(_tidy, json.loads((ROOT / "build" / "compile_commands.json").read_text()))
    print(f"lint: {results.count(False)} of {len(results)} checks have findings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
