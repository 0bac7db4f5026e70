"""The tarball of ./dev package, unpacked outside the checkout."""

import os
import re
import socket
import ssl
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from lab.install import CACHE, ROOT
from lab.package import TOOLCHAIN, package
from support.database import assert_same
from support.program import Program
from support.secure import certify

GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0", "ld-linux-x86-64.so.2"}
GLIBC_2_28 = TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot/lib64"
BUNDLES = [
    "ssl/certs/ca-certificates.crt",
    "pki/tls/certs/ca-bundle.crt",
    "pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "ssl/ca-bundle.pem",
]


@pytest.fixture(scope="module")
def home():
    with tempfile.TemporaryDirectory(prefix="any place ") as folder, tarfile.open(package()) as archive:
        os.chmod(folder, 0o755)
        archive.extractall(folder, filter="data")
        (unpacked,) = Path(folder).iterdir()
        assert re.fullmatch(r"cqlferry-\d+\.\d+\.\d+", unpacked.name)
        yield unpacked


def start(*command, env=None, **options):
    """With no environment."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=env or {}, text=True, **streams, **options)


finish = Program(folder=None).finish


def output(*command, **options):
    return finish(start(*command, **options)).stdout


def readelf(option, binary):
    return output(TOOLCHAIN / "bin/x86_64-conda-linux-gnu-readelf", "--wide", option, binary)


def binaries(home):
    return [home / "bin/cqlferry", *(home / "lib").iterdir()]


@pytest.mark.parametrize("glibc", ["the system's", "2.28"])
def test_it_copies_a_table_with_no_environment_and_no_root(home, old, new, ks, glibc):
    url = old.create(ks, "CREATE TABLE t (k int PRIMARY KEY, v text, m map<int, text>)")
    old.fill("INSERT INTO t (k, v, m) VALUES (?, ?, ?) USING TTL 9999", [(k, "x" * k, {k: "y"}) for k in range(500)])
    command, user = [home / "bin/cqlferry"], {}
    if glibc == "2.28":
        command = [GLIBC_2_28 / "ld-2.28.so", "--library-path", GLIBC_2_28, *command]
    elif os.getuid() == 0:
        user = {"user": 65534, "group": 65534, "extra_groups": []}
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        output(*command, "copy", url, new.url, "--source-compression=lz4", cwd=folder, **user)
    assert assert_same(old, new, ks, "t") == 500


def test_a_link_to_it_loads_only_its_own_libraries_and_glibc(home, tmp_path):
    (tmp_path / "link").symlink_to(home / "bin/cqlferry")
    env = {"LD_DEBUG": "libs", "LD_LIBRARY_PATH": str(TOOLCHAIN / "lib")}
    trace = finish(start(tmp_path / "link", "--version", env=env)).stderr
    loaded = {Path(path) for path in re.findall(r"calling init: (.+)", trace)}
    assert {path.resolve() for path in loaded if path.name not in GLIBC} == set((home / "lib").resolve().iterdir())
    assert not [path for path in loaded if path.is_relative_to(TOOLCHAIN)]


def test_nothing_needs_a_glibc_after_2_28(home):
    for binary in binaries(home):
        versions = re.findall(r"Name: GLIBC_(\S+) +Flags", readelf("--version-info", binary))
        assert max(tuple(map(int, version.split("."))) for version in versions) <= (2, 28), binary


def test_nothing_names_the_toolchain_or_the_checkout(home):
    for binary in binaries(home):
        assert not [path for path in (CACHE, TOOLCHAIN, ROOT) if os.fsencode(f"{path}/") in binary.read_bytes()], binary


def test_no_library_is_looked_for_in_the_working_folder(home):
    for binary in binaries(home):
        for paths in re.findall(r"Library r\w*path: \[(.*)\]", readelf("--dynamic", binary)):
            assert all(path.startswith(("$ORIGIN", "/dev/null/")) for path in paths.split(":")), binary


def test_it_carries_the_licences(home):
    def text(name):
        return "".join(file.read_text() for file in (home / "licenses" / name).rglob("*") if file.is_file())

    assert (home / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    listed = re.findall(r"^(\S+) \S+: ", (home / "licenses/README").read_text(), re.MULTILINE)
    libraries = {"openssl", "lz4-c", "libdeflate", "fmt", "yaml-cpp", "libstdcxx", "libgcc"}
    assert set(listed) >= libraries | {"libboost-headers", "nlohmann_json", "cli11"}
    assert "gtest" not in listed
    for name in listed:
        assert "warrant" in text(name).lower(), name
    assert "GNU GENERAL PUBLIC LICENSE" in text("libstdcxx")
    assert "GCC RUNTIME LIBRARY EXCEPTION" in text("libstdcxx")


@pytest.fixture
def shake_hands(home, tmp_path):
    """Points the program at a server whose authority is ca.pem. Gives its error, or None if it trusts the server."""
    certify(tmp_path, "ca")
    certify(tmp_path, "server", authority="ca", address="127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")

    def run(*wrapper, env=None):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.settimeout(30)
            url = f"cql://127.0.0.1:{listener.getsockname()[1]}/ks"
            with start(*wrapper, home / "bin/cqlferry", "schema", url, "--source-tls", env=env) as process:
                try:
                    with context.wrap_socket(listener.accept()[0], server_side=True) as connection:
                        assert connection.recv(9)[4] == 0x05  # OPTIONS
                        return None
                except OSError:
                    return finish(process, expect=2).stderr
                finally:
                    process.kill()

    return run


def test_it_trusts_no_stranger_unless_the_environment_says_so(shake_hands, tmp_path):
    assert "not trusted" in shake_hands()
    assert shake_hands(env={"SSL_CERT_FILE": str(tmp_path / "ca.pem")}) is None


@pytest.mark.parametrize("bundle", BUNDLES)
def test_it_trusts_the_systems_certificates(shake_hands, tmp_path, bundle):
    """In a mount namespace of its own, with a folder of ours for /etc."""
    file = tmp_path / "etc" / bundle
    file.parent.mkdir(parents=True)
    file.write_bytes((tmp_path / "ca.pem").read_bytes())
    script = 'mount --bind "$0" /etc && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "/bin/sh", "-c", script, tmp_path / "etc"]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode != 0:
        pytest.skip("this system does not let a user mount in a namespace")
    assert shake_hands(*wrapper) is None
