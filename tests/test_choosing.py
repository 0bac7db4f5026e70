"""Tables, columns and rows are chosen by flags or by a job file."""

import pytest

from support.database import assert_same, new_keyspace

SHOP = new_keyspace()


@pytest.fixture(scope="module")
def shop(old):
    url = old.create(
        SHOP,
        *(
            f"CREATE TABLE {name} (k int, c int, v text, w int, PRIMARY KEY (k, c))"
            for name in ("log_a", "log_b", "users")
        ),
    )
    for name in ("log_a", "log_b", "users"):
        old.fill(
            f"INSERT INTO {SHOP}.{name} (k, c, v, w) VALUES (?, ?, ?, ?)",
            [(i // 50, i % 50, str(i), i % 4) for i in range(2000)],
        )
    return url


def tables(result):
    return [table["name"].split(".")[1] for table in result.json["tables"]]


def test_globs(shop, new, ks, ferry):
    assert tables(ferry.copy(shop, f"{new.url}/{ks}", "--tables", "log_*,users", "--exclude", "*_b")) == [
        "log_a",
        "users",
    ]
    assert len(new.run(f"SELECT * FROM system_schema.tables WHERE keyspace_name = '{ks}'")) == 2


def test_one_table_under_new_names(shop, old, new, ks, ferry):
    result = ferry.copy(f"{shop}/users", f"{new.url}/{ks}/people", "--rename", "k=id", "--rename", "v=w,w=v")
    assert result.json["tables"][0]["name"] == f"{ks}.people"
    assert new.run(f"SELECT id, c, w, v FROM {ks}.people") == old.run(f"SELECT k, c, v, w FROM {SHOP}.users")


def test_within_one_cluster(shop, old, ks, ferry):
    ferry.copy(f"{shop}/users", f"{old.url}/{ks}")
    assert old.cells(ks, "users") == old.cells(SHOP, "users")
    assert "both a source and a target" in ferry.copy(shop, old.url, expect=2).json["error"]


@pytest.mark.parametrize(
    "where",
    ["w = 1", "c >= 10 AND c < 45 -- comment", "k = 7", "k IN (30, 3, 17, 99, 4) AND c > 2", "k > 20", "(c) > (3)"],
)
def test_where(shop, old, new, ks, ferry, where):
    # The rate makes pages small and has the work shared out, so that ranges are entered in the middle of partitions.
    result = ferry.copy(f"{shop}/users", f"{new.url}/{ks}", "--where", where, "--rate", 900)
    expected = old.run(f"SELECT * FROM {SHOP}.users WHERE {where}\nALLOW FILTERING")
    assert result.counts() == (len(expected), 0, 0)
    assert sorted(new.run(f"SELECT * FROM {ks}.users")) == sorted(expected)


def test_token_ranges_meet_exactly(shop, old, new, ferry):
    ((cut,),) = old.run(f"SELECT token(k) FROM {SHOP}.users WHERE k = 5 LIMIT 1")
    below = len(old.run(f"SELECT k FROM {SHOP}.users WHERE token(k) <= {cut}"))
    assert ferry.copy(f"{shop}/users", new.url, "--tokens", f"{-(2**63)}:{cut}").counts() == (below, 0, 0)
    assert new.count(f"{SHOP}.users") == below
    assert ferry.copy(f"{shop}/users", new.url, "--tokens", f"{cut}:{2**63 - 1}").counts() == (2000 - below, 0, 0)
    assert assert_same(old, new, SHOP, "users") == 2000


def test_job_file(shop, new, ks, ferry):
    (ferry.folder / "job.yaml").write_text(f"""
source: {shop}
target: {new.url}/{ks}
job: nightly
max_rejects: 0
rate: 0.5
tables:
  - log_a
  - from: users
    to: people
    filter: w = 0
    rename: {{v: name}}
    drop: [w]
""")
    result = ferry.copy("job.yaml", "--rate", 100_000)
    assert (result.json["job"], result.counts("log_a"), result.counts("people")) == (
        "nightly",
        (2000, 0, 0),
        (500, 0, 0),
    )
    assert new.run(f"SELECT * FROM {ks}.people WHERE k = 0 AND c = 4") == [(0, 4, "4")]
    assert new.run(f"SELECT name FROM {ks}.people WHERE k = 0 AND c = 5") == []
    ferry.run("schema", "job.yaml", "--diff")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--tables", "user"], "it has: log_a, log_b, users"),
        (["--exclude", "user"], "names no table"),
        (["--tables", ""], "not nothing"),
        (["--where", " "], "--where"),
        (["--map-dc", "mars=datacenter1"], "--map-dc names mars"),
        (["--rename", "nothing=x"], "has a column nothing"),
        (["--rename", "v=w"], "two columns"),
        (["--drop", "users.c"], "primary key"),
        (["--where", "nothing = 1"], "nothing"),
        (["--where", "w = 1 LIMIT 5"], "cannot read"),
        (["--where", "w = 1 /*"], "no closing */"),
        (["--tokens", f"0:{2**63}"], "within the source's ring"),
        (["--source-dc", "mars"], "no data centre mars; it has datacenter1"),
    ],
)
def test_mistakes_are_refused_before_any_write(shop, new, ks, ferry, arguments, cause):
    result = ferry.copy(shop, f"{new.url}/{ks}", *arguments, expect=2).json
    assert result["status"] == "refused"
    assert cause in result["error"]
    assert not new.has_keyspace(ks)


def test_a_wrong_keyspace_names_the_right_ones(shop, old, new, ferry):
    assert SHOP in ferry.run("copy", f"{old.url}/shoop", new.url, expect=2).stderr
    assert "needs a keyspace" in ferry.run("copy", old.url, new.url, expect=2).stderr
