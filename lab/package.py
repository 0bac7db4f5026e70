"""Packs the built program, the libraries that it loads and their licences into a tarball that runs from anywhere."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lab.install import PROGRAM, ROOT

TOOLCHAIN = Path(sys.prefix).resolve()
_BUILD = PROGRAM.parent
# Takes the toolchain's place in the paths that libraries have compiled in. OpenSSL would trust certificates and load
# modules from there, so it is a folder that cannot exist. The system's own openssl.cnf is no better: Red Hat's has
# settings that other builds refuse.
_NOWHERE = b"/dev/null"


@dataclass(frozen=True)
class _Package:
    """One of the toolchain's conda packages."""

    name: str
    version: str
    licence: str
    download: Path
    files: tuple[str, ...]

    def licence_files(self) -> dict[Path, Path]:
        """By their names in the tarball."""
        folder = self.download / "info" / "licenses"
        found = {file.relative_to(folder): file for file in folder.rglob("*") if file.is_file()}
        return found | {Path(Path(f).name): TOOLCHAIN / f for f in self.files if f.startswith("share/licenses/")}


def _output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=_BUILD, check=True, stdout=subprocess.PIPE, text=True).stdout


def _installed() -> dict[str, _Package]:
    records = (json.loads(file.read_text()) for file in TOOLCHAIN.glob("conda-meta/*.json"))
    return {
        r["name"]: _Package(r["name"], r["version"], r.get("license", ""), Path(r["link"]["source"]), tuple(r["files"]))
        for r in records
    }


def _libraries() -> dict[str, Path]:
    """What the program loads from the toolchain, by the names that it asks for."""
    loaded = {name: Path(path).resolve() for name, path in re.findall(r"(\S+) => (/.+) \(0x", _output("ldd", PROGRAM))}
    return {name: path for name, path in loaded.items() if path.is_relative_to(TOOLCHAIN)}


def _library_headers() -> set[Path]:
    """What the program includes from the toolchain's libraries, some of which are nothing but headers."""
    objects = [name for name in _output("ninja", "-t", "inputs", PROGRAM.name).splitlines() if name.endswith(".o")]
    included = {line.strip() for line in _output("ninja", "-t", "deps", *objects).splitlines() if line.startswith(" ")}
    return {path for name in included if (path := (_BUILD / name).resolve()).is_relative_to(TOOLCHAIN / "include")}


def _without_toolchain(binary: bytes) -> bytes:
    """Each C string keeps its place and is padded with zeros, as when conda put the path in."""
    prefix = b"(?:%b|%b)" % (re.escape(os.fsencode(sys.prefix)), re.escape(os.fsencode(TOOLCHAIN)))
    return re.sub(prefix + rb"[^\0]*", lambda m: re.sub(prefix, _NOWHERE, m[0]).ljust(len(m[0]), b"\0"), binary)


def _add_binary(copy: Path, original: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    _output("x86_64-conda-linux-gnu-strip", "--strip-unneeded", "-o", copy, original)
    copy.write_bytes(_without_toolchain(copy.read_bytes()))


def _add_licences(folder: Path, used: Iterable[Path]) -> None:
    installed = _installed()
    names = {str(path.relative_to(TOOLCHAIN)) for path in used}
    index = [
        "cqlferry is shipped with, or compiled from, these packages. Their recipes, which name their sources, are at",
        "https://github.com/conda-forge. The libraries are stripped, and the paths compiled into them are blanked.\n",
    ]
    for name, package in sorted(installed.items()):
        if names.isdisjoint(package.files):
            continue
        files = package.licence_files()
        if not files:
            sys.exit(
                f"{name} has no licence in {package.download}. If the package cache was cleaned, "
                f"remove {TOOLCHAIN} to install it again."
            )
        if "GCC-exception" in package.licence:  # These packages have the exception, but not the licence that it amends.
            files[Path("COPYING3")] = installed["binutils_impl_linux-64"].licence_files()[Path("COPYING3")]
        for relative, file in files.items():
            (folder / name / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / name / relative)
        index.append(f"{name} {package.version}: {package.licence}")
    (folder / "README").write_text("\n".join(index) + "\n")


def _stage(folder: Path) -> None:
    libraries = _libraries()
    _add_binary(folder / "bin" / PROGRAM.name, PROGRAM)
    for name, path in libraries.items():
        _add_binary(folder / "lib" / name, path)
    _add_licences(folder / "licenses", {*libraries.values(), *_library_headers()})
    for name in ("LICENSE", "README.md", "CHANGELOG.md"):
        shutil.copyfile(ROOT / name, folder / name)
    shutil.copytree(ROOT / "docs", folder / "docs")


def _for_anyone(member: tarfile.TarInfo) -> tarfile.TarInfo:
    mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    return member.replace(mode=mode, uid=0, gid=0, uname="root", gname="root", deep=False)


def package() -> Path:
    """Returns the tarball. The program must have been built."""
    name = "cqlferry-" + _output(PROGRAM, "--version").split()[-1]
    tarball = _BUILD / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory(dir=_BUILD) as scratch:
        folder, unfinished = Path(scratch, name), Path(scratch, tarball.name)
        _stage(folder)
        with tarfile.open(unfinished, "w:gz") as archive:
            archive.add(folder, name, filter=_for_anyone)
        return unfinished.replace(tarball)


if __name__ == "__main__":
    print(package())
