"""schema --roles, between Cassandra 5.0, 4.1 and 3.11."""

import pytest
from cassandra import Unauthorized
from cassandra.cluster import NoHostAvailable
from cassandra.protocol import SyntaxException

from support.secure import ADMIN, log_in, with_logins

TABLE = "CREATE TABLE {} (k int PRIMARY KEY, v text)"
LOGIN = "WITH LOGIN = true AND PASSWORD = 'old secret'"


@pytest.fixture(scope="module")
def nodes():
    limits = {"network_authorizer": "CassandraNetworkAuthorizer"}
    with (
        with_logins("127.0.10.8", "5.0", "east", **limits) as a,
        with_logins("127.0.10.9", "4.1", "west", **limits) as b,
    ):
        yield a, b


@pytest.fixture
def pair(nodes):
    """5.0 and 4.1, with no roles but the first."""
    yield nodes
    for node in nodes:
        for (name,) in node.run("SELECT role FROM system_auth.roles"):
            if "'" in name:  # DROP ROLE fails on these as CREATE ROLE does.
                node.session.execute("DELETE FROM system_auth.roles WHERE role = %s", [name])
            elif name != "cassandra":
                node.run(f"DROP ROLE '{name}'")


def url(node, path="", user="cassandra"):
    return f"cql://{user}@{node.address}/{path}".rstrip("/")


def roles(node):
    rows = node.run("SELECT role, can_login, is_superuser, member_of, salted_hash FROM system_auth.roles")
    return {name: rest for name, *rest in rows if name != "cassandra"}


def grants(node, role):
    return {(row[2], row[3]) for row in node.run(f"LIST ALL PERMISSIONS OF $${role}$$ NORECURSIVE")}


@pytest.fixture
def carry(ferry, pair):
    """Runs schema --roles, and checks that it stores nothing and shows no piece of any hash."""

    def run(*arguments, expect=0, env=None):
        result = ferry.run("schema", *arguments, "--roles", expect=expect, env=ADMIN | (env or {}))
        assert list(ferry.folder.iterdir()) == []
        for node in pair:
            for (hashed,) in node.run("SELECT salted_hash FROM system_auth.roles"):
                for at in range(len(hashed or "") - 7):
                    assert hashed[at : at + 8] not in result.stdout + result.stderr
        return result

    return run


@pytest.mark.parametrize("step", [1, -1], ids=["to 4.1", "to 5.0"])
def test_the_application_logs_in_with_its_old_password_and_rights(pair, carry, ks, step):
    source, target = pair[::step]
    odd = 'Odd "one"/é; --'
    source.create(
        ks,
        TABLE.format("t"),
        TABLE.format("private"),
        f"CREATE ROLE app {LOGIN}",
        f"CREATE ROLE '{odd}' {LOGIN} AND SUPERUSER = true",
        *(f"CREATE ROLE '{name}'" for name in ("readers", "Readers", "all")),
        "GRANT 'all' TO app",  # also inherited, which servers allow only in this order
        "GRANT readers TO app",
        "GRANT 'all' TO readers",
        "GRANT SELECT ON t TO readers",
        "GRANT MODIFY ON t TO app",
        f"GRANT CREATE ON KEYSPACE {ks} TO 'all'",
        f"GRANT DROP ON ALL TABLES IN KEYSPACE {ks} TO 'Readers'",
        f"GRANT EXECUTE ON ALL FUNCTIONS IN KEYSPACE {ks} TO 'Readers'",
        "GRANT SELECT ON ALL KEYSPACES TO 'Readers'",
        "GRANT DESCRIBE ON ALL ROLES TO 'Readers'",
        "GRANT SELECT ON ALL MBEANS TO 'Readers'",
        f"GRANT ALTER ON ROLE '{odd}' TO 'Readers'",
    )
    job = (url(source, ks), url(target))
    assert "CREATE ROLE IF NOT EXISTS 'app' WITH HASHED PASSWORD = <hidden>" in carry(*job).stdout
    assert "role 'app' is missing" in carry(*job, "--diff", expect=4).stdout
    assert roles(target) == {}

    assert carry(*job, "--apply", "--json").json["roles"]["statements"]
    assert roles(target) == roles(source)
    for name in roles(source):
        assert grants(target, name) == grants(source, name)
    with log_in(target.address, "app", "old secret") as app:
        assert app.run(f"INSERT INTO {ks}.t (k, v) VALUES (1, 'a')", f"SELECT v FROM {ks}.t") == [("a",)]
        with pytest.raises(Unauthorized):
            app.run(f"SELECT * FROM {ks}.private")
    with log_in(target.address, odd, "old secret") as superuser:
        assert superuser.run(f"SELECT * FROM {ks}.private") == []

    assert "nothing is missing" in carry(*job, "--apply").stderr
    assert carry(*job, "--diff", "--json").json["roles"]["differences"] == []
    source.run("REVOKE MODIFY ON t FROM app", "REVOKE readers FROM app")
    assert carry(*job, "--diff", "--json", expect=4).json["roles"]["differences"] == [
        "role 'app' has membership of 'readers' only on the target",
        f"""role 'app' has MODIFY on TABLE "{ks}"."t" only on the target""",
    ]


def test_the_source_alone_is_printed_and_the_placeholder_does_not_run(pair, carry, ks):
    source, target = pair
    source.create(
        ks,
        TABLE.format("t"),
        f"CREATE ROLE app {LOGIN} AND ACCESS TO DATACENTERS {{'east'}}",
        "GRANT UNMASK ON t TO app",
    )
    create, grant = carry(url(source, ks), "--json").json["roles"]["statements"]
    assert create.endswith("LOGIN = true AND SUPERUSER = false AND ACCESS TO DATACENTERS {'east'}")
    assert grant == f"""GRANT UNMASK ON TABLE "{ks}"."t" TO 'app'"""
    with pytest.raises(SyntaxException):
        target.run(create)


def test_grants_follow_renames_and_the_rest_are_named(pair, carry, ks):
    source, target = pair
    source.create(f"{ks}_other")
    source.create(ks, TABLE.format("t"), TABLE.format("u"), "CREATE ROLE app")
    for grant in (
        "SELECT ON t",
        "UNMASK ON t",
        "MODIFY ON u",
        f"ALTER ON KEYSPACE {ks}",
        f"DROP ON KEYSPACE {ks}_other",
    ):
        source.run(f"GRANT {grant} TO app")
    notes = carry(url(source, f"{ks}/t"), url(target, f"{ks}_2/renamed"), "--apply").stderr
    assert grants(target, "app") == {(f"<table {ks}_2.renamed>", "SELECT"), (f"<keyspace {ks}_2>", "ALTER")}
    assert "since Cassandra 4.1 lacks them: UNMASK ON TABLE" in notes
    assert f"not in this job: data/{ks}/u to 'app'" in notes
    assert f"another keyspace: data/{ks}_other to 'app'" in notes


def test_roles_that_exist_keep_their_passwords(pair, carry, ks):
    source, target = pair
    source.create(ks, f"CREATE ROLE app {LOGIN}", "CREATE ROLE mover", f"GRANT SELECT ON KEYSPACE {ks} TO app")
    target.run(
        "CREATE ROLE app WITH LOGIN = true AND PASSWORD = 'theirs'",
        "CREATE ROLE mover WITH LOGIN = true AND SUPERUSER = true AND PASSWORD = 'mine'",
    )
    before = target.run("SELECT * FROM system_auth.roles")
    job, env = (url(source, ks), url(target, user="mover")), {"CQLFERRY_TARGET_PASSWORD": "mine"}
    said = carry(*job, "--apply", env=env).stderr
    assert "warning: role 'app' has another password hash on the target" in said
    assert "the target's login keeps what it has there" in said
    assert target.run("SELECT * FROM system_auth.roles") == before
    assert grants(target, "app") == {(f"<keyspace {ks}>", "SELECT")}
    (difference,) = carry(*job, "--diff", "--json", expect=4, env=env).json["roles"]["differences"]
    assert "another password hash" in difference


def test_a_limit_to_data_centres_is_mapped_and_never_lifted(pair, carry, ks):
    source, target = pair
    source.create(ks, f"CREATE ROLE app {LOGIN} AND ACCESS TO DATACENTERS {{'east'}}")
    target.create(ks)
    job = (url(source, ks), url(target), "--apply")
    assert "may log in only at east" in carry(*job, "--map-dc", "east=", expect=2).stderr
    assert roles(target) == {}
    carry(*job)
    assert target.run("SELECT dcs FROM system_auth.network_permissions WHERE role = 'roles/app'") == [({"west"},)]
    with log_in(target.address, "app", "old secret") as app:
        assert app.run("LIST ROLES")[0][0] == "app"
    target.run("ALTER ROLE app WITH ACCESS TO ALL DATACENTERS")
    assert "role 'app' has access to all data centres on the target" in carry(*job).stderr


def test_a_name_that_the_server_mishandles_is_left_to_the_user(pair, carry, ks):
    source, target = pair

    def create(node):
        with pytest.raises(SyntaxException):  # The role is made all the same.
            node.run("CREATE ROLE 'o''hara'")

    create(source)
    source.create(ks, f"GRANT SELECT ON KEYSPACE {ks} TO 'o''hara'")
    job = (url(source, ks), url(target), "--apply")
    assert "role 'o''hara' cannot be carried" in carry(*job, expect=2).stderr
    assert not target.has_keyspace(ks)
    create(target)
    carry(*job)
    assert grants(target, "o'hara") == {(f"<keyspace {ks}>", "SELECT")}


def test_what_the_target_refuses_is_listed_and_a_second_run_finishes(pair, carry, ks):
    source, target = pair
    source.create(ks, f"CREATE ROLE admin {LOGIN} AND SUPERUSER = true", f"CREATE ROLE app {LOGIN}")
    target.create(ks, f"CREATE ROLE clerk {LOGIN}", "GRANT CREATE ON ALL ROLES TO clerk")
    target.run("GRANT SELECT ON KEYSPACE system_auth TO clerk")
    env = {"CQLFERRY_TARGET_PASSWORD": "old secret"}
    error = carry(url(source, ks), url(target, user="clerk"), "--apply", "--json", expect=1, env=env).json["error"]
    assert "'admin' WITH HASHED PASSWORD = <hidden>" in error
    assert "Only superusers" in error
    assert set(roles(target)) == {"clerk", "app"}
    with pytest.raises(NoHostAvailable):
        log_in(target.address, "admin", "old secret")
    carry(url(source, ks), url(target), "--apply")
    assert roles(target)["admin"] == roles(source)["admin"]


def test_refusals_come_before_any_change(pair, new, carry, ks):
    source, target = pair
    source.create(ks, f"CREATE ROLE app {LOGIN}", f"GRANT SELECT ON KEYSPACE {ks} TO app")
    env = {"CQLFERRY_SOURCE_PASSWORD": "old secret"}
    unreadable = carry(url(source, ks, "app"), url(target), "--apply", expect=2, env=env)
    assert "needs to read system_auth.roles on the source" in unreadable.stderr
    assert "PasswordAuthenticator" in carry(url(source, ks), new.url, "--apply", expect=2).stderr
    assert not target.has_keyspace(ks)
    assert not new.has_keyspace(ks)


def test_3_11_gives_its_passwords_and_cannot_take_any(pair, carry, ks):
    target = pair[0]
    with with_logins("127.0.10.7", "3.11") as source:
        source.create(ks, TABLE.format("t"), f"CREATE ROLE app {LOGIN}", "GRANT SELECT ON t TO app")
        carry(url(source, ks), url(target), "--apply")
        assert roles(target) == roles(source)
        with log_in(target.address, "app", "old secret") as app:
            assert app.run(f"SELECT * FROM {ks}.t") == []

        source.run("DROP ROLE app")
        back = (url(target, ks), url(source), "--apply")
        assert "Cassandra 3.11 has no HASHED PASSWORD" in carry(*back, expect=2).stderr
        source.run(f"CREATE ROLE app {LOGIN}")
        carry(*back)
        assert grants(source, "app") == {(f"<table {ks}.t>", "SELECT")}


def test_a_side_that_checks_less_is_named(pair, old, carry, ks):
    source, strict = pair
    source.create(ks, f"CREATE ROLE app {LOGIN} AND ACCESS TO DATACENTERS {{'east'}}")
    source.run(f"GRANT SELECT ON KEYSPACE {ks} TO app")
    with with_logins("127.0.10.7", authorizer="AllowAllAuthorizer") as lax:
        said = carry(url(source, ks), url(lax), "--apply").stderr
        assert "the target checks no grants" in said
        assert "not limited to data centres" in said
        with log_in(lax.address, "app", "old secret") as app:
            assert app.has_keyspace(ks)
    assert "the source checks no grants" in carry(old.create(ks), url(strict), "--apply").stderr
    assert roles(strict) == {}
