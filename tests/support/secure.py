"""Nodes that ask for a login, and certificates."""

import subprocess
import time
from contextlib import contextmanager

from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import NoHostAvailable

from lab.cassandra import Node, running
from support.database import Database

ADMIN = {"CQLFERRY_SOURCE_PASSWORD": "cassandra", "CQLFERRY_TARGET_PASSWORD": "cassandra"}


def log_in(address, user, password):
    return Database(address, auth_provider=PlainTextAuthProvider(user, password))


@contextmanager
def with_logins(address, version="5.0", data_centre="datacenter1", **settings):
    """Runs a node that checks passwords and grants, caching neither. Gives it logged in as its first superuser."""
    checks = {"authenticator": "PasswordAuthenticator", "authorizer": "CassandraAuthorizer"}
    unit, zero = ("_in_ms", 0) if version == "3.11" else ("", "0ms")
    checks |= {f"{cache}_validity{unit}": zero for cache in ("permissions", "roles", "credentials")}
    with running(Node(address, version, data_centre=data_centre, settings=checks | settings)):
        deadline = time.monotonic() + 60
        while True:
            try:
                database = log_in(address, "cassandra", "cassandra")
                break
            except NoHostAvailable:  # The first role is made just after the start.
                assert time.monotonic() < deadline
                time.sleep(0.2)
        with database:
            yield database


def certify(folder, name, authority=None, address=None):
    """Makes NAME.key and NAME.pem. Without an authority, the certificate is one."""
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
    command += ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    if authority:
        command += ["-CA", f"{authority}.pem", "-CAkey", f"{authority}.key", "-addext", "basicConstraints=CA:FALSE"]
    if address:
        command += ["-addext", f"subjectAltName=IP:{address}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
