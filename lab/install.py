"""Java runtimes and Maven artifacts, installed once in the user's cache."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ["CQLFERRY_CACHE"])
PROGRAM = ROOT / "build" / "cqlferry"
# The system's certificates, on Debian and on Red Hat. conda's Java has its own, which lack a company's authority.
_TRUST_STORES = ("/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts")


def once(name: str, fill: Callable[[Path], object]) -> Path:
    """Returns a cache folder, calling `fill` on it unless an earlier call completed."""
    folder = CACHE / name
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "ready").exists():
            print(f"Installing {name}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            (folder / "ready").touch()
    return folder


def java(release: int) -> Path:
    """The `java` program of that release."""
    if release == 17:
        return Path(os.environ["JAVA_HOME"]) / "bin" / "java"
    create = [os.environ["CQLFERRY_INSTALLER"], "create", "--yes", "--quiet", "--override-channels"]
    create += ["--channel", "conda-forge", f"openjdk={release}", "--prefix"]
    home = once(f"jdk-{release}", lambda folder: subprocess.run([*create, folder], check=True, stdout=sys.stderr))
    return home / "bin" / "java"


def jars(name: str, artifacts: Sequence[str], alone: Sequence[str] = ()) -> Path:
    """A folder of `artifacts` with their dependencies, and of `alone` without theirs.

    Each is spelled group:artifact:version[:classifier].
    """

    def dependency(coordinates: str) -> str:
        fields = zip(("groupId", "artifactId", "version", "classifier"), coordinates.split(":"), strict=False)
        xml = "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields)
        if coordinates in alone:
            xml += "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
        return f"<dependency>{xml}</dependency>"

    pom = (
        "<project><modelVersion>4.0.0</modelVersion><groupId>cqlferry</groupId><artifactId>jars</artifactId>"
        f"<version>0</version><dependencies>{''.join(map(dependency, [*artifacts, *alone]))}</dependencies></project>"
    )

    def fill(folder: Path) -> None:
        folder.mkdir()
        (folder / "pom.xml").write_text(pom)
        copy = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=."]
        options = [f"-Dmaven.repo.local={CACHE / 'maven'}"]
        options += [f"-Djavax.net.ssl.trustStore={store}" for store in _TRUST_STORES if os.path.exists(store)]
        subprocess.run(["mvn", "-q", "-B", *options, *copy], cwd=folder, check=True, stdout=sys.stderr)

    return once(f"{name}-{hashlib.sha256(pom.encode()).hexdigest()[:8]}", fill)
