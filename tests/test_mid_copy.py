"""Nodes, disks, schemas and data change under a running copy, with three replicas on one side."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.cassandra import start_all
from support import dual_writer
from support.database import assert_same
from support.small_disk import small_disk, take_free_space

ROWS = 3000
TABLE = "CREATE TABLE t (k int PRIMARY KEY, v int, w text, p frozen<point>)"
SCHEMA = ("CREATE TYPE point (x int)", TABLE)


def create(database, ks, *statements):
    if len(database.nodes) <= 1:
        return database.create(ks, *statements)
    return database.create(ks, *statements, replication="'class': 'NetworkTopologyStrategy', 'east': 3")


def prepare(source, target, ks, rows=ROWS):
    """Fills the source, gives the target the same schema, and returns the two URLs."""
    urls = [create(database, ks, *SCHEMA) for database in (source, target)]
    source.fill(f"INSERT INTO {ks}.t (k, v, w, p) VALUES (?, 1, 'w', {{x: 1}})", [(k,) for k in range(rows)])
    return urls


def assert_complete(result, source, target, ks, rows=ROWS):
    assert result.counts() == (rows, 0, 0)
    assert assert_same(source, target, ks, "t") == rows


@pytest.mark.parametrize(("source", "target"), [("ring", "new"), ("old", "ring")], indirect=True)
def test_two_nodes_die_in_turn_and_come_back(source, target, ring, ks, ferry):
    """The copy goes on without one. Without two it has no quorum, so it cannot end before one of them is back."""
    rows, dying = 10_000, ring.nodes[1:3]
    urls = prepare(source, target, ks, rows)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda node: node.nodetool("flush"), dying))
    process = ferry.start_copy(*urls, "--wait", "5m", until=1000, rate=1000)
    try:
        reached = ferry.written()
        dying[0].stop()
        ferry.wait_for(process, reached + 2000)
        dying[1].stop()
        for node in dying:  # As after a power cut before the log was synced.
            shutil.rmtree(node.home / "commitlog")
    finally:
        start_all(dying)
        ring.await_nodes()
    result = ferry.finish(process)
    assert all(f"{node.address}:9042 is down" in result.stderr for node in dying)
    assert "is back" in result.stderr
    assert ("copied again" in result.stderr) == (target is ring)
    assert_complete(result, source, target, ks, rows)


def test_the_disk_of_the_state_fills(old, ring, ks, ferry):
    urls = prepare(old, ring, ks)
    with small_disk(ferry.folder / "disk") as disk:
        (ferry.folder / ".cqlferry").symlink_to(disk)
        process = ferry.start_copy(*urls, until=300, rate=500)
        while process.poll() is None:  # Each new checkpoint frees the space of the one before.
            take_free_space(disk / "ballast")
        assert "checkpoint.json.new: No space left" in ferry.finish(process, expect=1).json["error"]
        saved = ferry.written()
        assert 300 <= saved <= ring.count(f"{ks}.t") < ROWS
        assert "No space left" in ferry.copy(*urls, expect=1).json["error"]
        (disk / "ballast").unlink()
        result = ferry.copy(*urls)
    assert f"after {saved:,} rows" in result.stderr
    assert_complete(result, old, ring, ks)


def start_slowly(ferry, urls):
    return ferry.start_copy(*urls, until=100, rate=ROWS // 10)


def test_schema_changes_that_touch_no_row(old, ring, ks, ferry):
    process = start_slowly(ferry, prepare(old, ring, ks))
    ring.run("ALTER TABLE t ADD own int")
    old.run("ALTER TABLE t WITH comment = 'new'", "CREATE TABLE other (k int PRIMARY KEY)")
    assert process.poll() is None
    assert_complete(ferry.finish(process), old, ring, ks)


def test_a_type_gains_a_field_on_both_sides(ring, new, ks, ferry):
    urls = prepare(ring, new, ks)
    process = start_slowly(ferry, urls)
    for database in (new, ring):
        database.run("ALTER TYPE point ADD y int")
    ring.fill(f"UPDATE {ks}.t SET p = {{x: 1, y: 2}} WHERE k = ?", [(k,) for k in range(0, ROWS, 10)])
    assert "altered on the source" in ferry.finish(process, expect=5).json["error"]
    assert_complete(ferry.copy(*urls), ring, new, ks)


def test_the_source_loses_a_column(ring, new, ks, ferry):
    urls = prepare(ring, new, ks)
    process = start_slowly(ferry, urls)
    ring.run("ALTER TABLE t DROP w")
    assert "the source cannot read" in ferry.finish(process, expect=1).json["error"]
    assert_complete(ferry.copy(*urls), ring, new, ks)


def test_the_target_table_is_dropped(old, ring, ks, ferry):
    urls = prepare(old, ring, ks)
    process = start_slowly(ferry, urls)
    ring.run("DROP TABLE t")
    assert "the target cannot write" in ferry.finish(process, expect=1).json["error"]
    ring.run(TABLE)
    assert_complete(ferry.copy(*urls), old, ring, ks)


def test_the_target_loses_a_column_and_gets_it_back(old, new, ks, ferry):
    urls = prepare(old, new, ks)
    process = start_slowly(ferry, urls)
    new.run("ALTER TABLE t DROP w")
    ferry.finish(process, expect=1)
    new.run("ALTER TABLE t ADD w text")
    assert ferry.start("copy", *urls).wait() != 0 or new.cells(ks, "t") == old.cells(ks, "t")


def test_an_application_writes_and_deletes_on_both_sides(old, ring, ks, ferry):
    urls = [create(database, ks, *dual_writer.TABLES) for database in (old, ring)]
    dual_writer.fill_with_history(old, ks)
    with dual_writer.DualWriter(ks, old, ring) as application:
        process = ferry.start_copy(*urls, until=1500, rate=600)
        process.kill()
        process.wait()
        before_resume = application.statements
        ferry.copy(*urls, "--rate", 600)
    assert 0 < before_resume < application.statements
    assert assert_same(old, ring, ks, "events") > 1000
    # A list that had to be mended has later write times.
    lists = f"SELECT k, l FROM {ks}.lists"
    assert dict(ring.run(lists)) == dict(old.run(lists))
