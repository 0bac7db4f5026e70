"""Logins, TLS and masked columns."""

import socket
import ssl
import subprocess

import pytest

from lab import install
from support.database import assert_same
from support.secure import ADMIN, certify, with_logins

ADDRESS = "127.0.10.7"
PASSWORD = "s3cret with spaces"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")

    def run(*command):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    certify(folder, "ca")
    certify(folder, "stranger")
    certify(folder, "client", authority="ca")
    certify(folder, "server", authority="ca", address=ADDRESS)
    run(
        "openssl",
        "pkcs12",
        "-export",
        "-in",
        "server.pem",
        "-inkey",
        "server.key",
        "-out",
        "server.p12",
        "-passout",
        "pass:secret",
    )
    run(
        install.java(17).with_name("keytool"),
        "-importcert",
        "-noprompt",
        "-file",
        "ca.pem",
        "-keystore",
        "trust.p12",
        "-storepass",
        "secret",
    )
    return folder


@pytest.fixture(scope="module")
def secure(keys):
    encryption = {
        "enabled": True,
        "optional": True,
        "require_client_auth": True,
        "store_type": "PKCS12",
        "keystore": str(keys / "server.p12"),
        "keystore_password": "secret",
        "truststore": str(keys / "trust.p12"),
        "truststore_password": "secret",
    }
    with with_logins(ADDRESS, dynamic_data_masking_enabled=True, client_encryption_options=encryption) as database:
        database.run(
            f"CREATE ROLE reader WITH PASSWORD = '{PASSWORD}' AND LOGIN = true",
            "GRANT SELECT ON ALL KEYSPACES TO reader",
        )
        yield database


def one_row(database, ks, columns="v text"):
    database.create(ks, f"CREATE TABLE t (k int PRIMARY KEY, {columns})", "INSERT INTO t (k, v) VALUES (1, 'private')")


@pytest.mark.parametrize("protocol", [4, 5])
def test_login_from_a_file_or_the_environment(secure, new, ks, ferry, protocol):
    one_row(secure, ks)
    url = f"cql://reader@{ADDRESS}/{ks}"
    assert "wants a login" in ferry.copy(f"cql://{ADDRESS}/{ks}", new.url, expect=2).json["error"]
    assert "CQLFERRY_SOURCE_PASSWORD" in ferry.copy(url, new.url, expect=2).json["error"]
    wrong = ferry.copy(url, new.url, expect=2, env={"CQLFERRY_SOURCE_PASSWORD": PASSWORD + "x"})
    assert "login was refused" in wrong.json["error"]
    (ferry.folder / "password").write_text(PASSWORD + "\r\n")
    right = ferry.copy(
        url, new.url, "--source-password-file", "password", "--source-protocol", protocol, "--source-compression=lz4"
    )
    assert_same(secure, new, ks, "t")
    stored = [file.read_text() for file in (ferry.folder / ".cqlferry").rglob("*.*")]
    assert stored
    assert not [text for text in (wrong.stdout, wrong.stderr, right.stdout, right.stderr, *stored) if PASSWORD in text]


def test_a_role_that_may_not_write_stops_the_run(old, secure, ks, ferry):
    one_row(old, ks)
    secure.create(ks, "CREATE TABLE t (k int PRIMARY KEY, v text)")
    result = ferry.copy(
        f"{old.url}/{ks}", f"cql://reader@{ADDRESS}", expect=2, env={"CQLFERRY_TARGET_PASSWORD": PASSWORD}
    )
    assert "MODIFY permission" in result.json["error"]


def test_tls_with_a_client_certificate(old, secure, keys, ks, ferry):
    one_row(old, ks)
    old.fill(f"INSERT INTO {ks}.t (k, v) VALUES (?, ?)", [(k, "x" * k) for k in range(2, 3000)])
    job = (f"{old.url}/{ks}", f"cql://cassandra@{ADDRESS}")
    client = ("--target-cert", keys / "client.pem", "--target-key", keys / "client.key")
    for trust in (["--target-tls"], ["--target-ca", keys / "stranger.pem"]):
        assert "not trusted" in ferry.copy(*job, *client, *trust, expect=2, env=ADMIN).json["error"]
    assert "TLS" in ferry.copy(*job, "--target-ca", keys / "ca.pem", expect=2, env=ADMIN).json["error"]
    ferry.copy(*job, *client, "--target-ca", keys / "ca.pem", env=ADMIN)
    assert assert_same(old, secure, ks, "t") == 2999


def test_a_certificate_for_another_host_is_refused(keys, ferry):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / "server.pem", keys / "server.key")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = ferry.start(
            "schema", f"cql://127.0.0.1:{listener.getsockname()[1]}/ks", "--source-ca", keys / "ca.pem"
        )
        with pytest.raises(OSError), context.wrap_socket(listener.accept()[0], server_side=True):
            pass
    assert "not for the host name 127.0.0.1" in ferry.finish(process, expect=2).stderr


def test_masks_are_never_copied_in_place_of_values(secure, new, ks, ferry):
    one_row(secure, ks, "v text MASKED WITH mask_inner(1, null, '#'), n int MASKED WITH DEFAULT")
    job = (f"cql://reader@{ADDRESS}/{ks}", new.url, "--allow", "unmasked")
    env = {"CQLFERRY_SOURCE_PASSWORD": PASSWORD}
    assert "masked columns (n, v)" in ferry.copy(*job, expect=2, env=env).json["error"]
    assert not new.has_keyspace(ks)
    secure.run(
        f"CREATE ROLE {ks}_auditor", f"GRANT UNMASK ON KEYSPACE {ks} TO {ks}_auditor", f"GRANT {ks}_auditor TO reader"
    )
    assert "would be readable on the target" in ferry.copy(*job[:2], expect=2, env=env).json["error"]
    ferry.copy(*job, env=env)
    assert new.run(f"SELECT v FROM {ks}.t") == [("private",)]


def test_masks_carry_over_to_a_target_that_has_them(secure, ks, ferry):
    one_row(
        secure,
        ks,
        "v text MASKED WITH mask_inner(1, null, '#'), n int MASKED WITH mask_replace(7), "
        "b blob MASKED WITH mask_replace(0xcafe), l frozen<list<int>> MASKED WITH mask_replace([1])",
    )
    ferry.copy(f"cql://cassandra@{ADDRESS}/{ks}", f"cql://cassandra@{ADDRESS}/{ks}_2", env=ADMIN)
    assert secure.run(f"SELECT v FROM {ks}_2.t") == [("private",)]
    original, copied = (secure.run(f"DESCRIBE TABLE {name}.t")[0][-1] for name in (ks, f"{ks}_2"))
    assert copied.replace(f"{ks}_2", ks) == original
