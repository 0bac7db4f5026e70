"""Several nodes, data centres, partitioners and IPv6."""

import socket

import pytest

from lab.cassandra import Node
from support.database import assert_same

TABLE = "CREATE TABLE t (a text, b int, c int, v int, PRIMARY KEY ((a, b), c))"


def topology(factors):
    return f"'class': 'NetworkTopologyStrategy', {factors}"


def filled(database, ks, rows, **options):
    url = database.create(ks, TABLE, **options)
    database.fill(f"INSERT INTO {ks}.t (a, b, c, v) VALUES (?, ?, 0, 1)", [("é" * (i % 20), i) for i in range(rows)])
    return url


def coordinated_writes(ring):
    """How many of the mutations that the nodes coordinated they held themselves, and how many they did not."""
    totals = {"LocalRequests": 0, "RemoteRequests": 0}
    for node in ring.nodes[:3]:
        for name in totals:
            bean = f"org.apache.cassandra.metrics:type=ClientRequest,scope=Write,name={name}"
            totals[name] += int(node.nodetool("sjk", "mx", "-mg", "-b", bean, "-f", "Count").split()[-1])
    return totals["LocalRequests"], totals["RemoteRequests"]


def test_batches_go_to_their_replicas_and_draw_no_warning(old, ring, ks, ferry):
    url = filled(old, ks, 5000)
    ring.create(ks, TABLE, replication=topology("'east': 2"))
    local, remote = coordinated_writes(ring)
    mentions = [node.log.read_text().count("BatchStatement") for node in ring.nodes]
    assert ferry.copy(url, ring.url).counts() == (5000, 0, 0)
    assert coordinated_writes(ring) == (local + 5000, remote)
    assert assert_same(old, ring, ks, "t") == 5000
    assert [node.log.read_text().count("BatchStatement") for node in ring.nodes] == mentions


def test_data_centres_are_mapped_or_asked_for(old, new, ring, ks, ferry):
    url = filled(old, ks, 100, replication=topology("'datacenter1': 1"))
    assert "--map-dc datacenter1=NEW" in ferry.copy(url, ring.url, expect=2).json["error"]
    assert "0 of the 1 replicas" in ferry.copy(url, ring.url, "--map-dc", "datacenter1=west", expect=2).json["error"]
    assert "--target-dc" in ferry.copy(url, "cql://127.0.11.1,127.0.11.4", expect=2).json["error"]
    ferry.copy(url, ring.url, "--map-dc", "datacenter1=west", "--target-dc", "west")
    assert assert_same(old, ring, ks, "t") == 100

    # One data centre on each side needs no word. Two into one do.
    ferry.copy(f"{ring.nodes[3].url}/{ks}", new.url)
    assert assert_same(old, new, ks, "t") == 100
    ring.run(f"ALTER KEYSPACE {ks} WITH replication = {{{topology("'east': 3, 'west': 1")}}}")
    both = (f"{ring.nodes[3].url}/{ks}", f"{new.url}/{ks}_2")
    assert "--map-dc east=" in ferry.copy(*both, expect=2).json["error"]
    ferry.copy(*both, "--map-dc", "east=", "--map-dc", "west=datacenter1")
    assert new.count(f"{ks}_2.t") == 100


def test_a_node_of_three_dies_while_it_is_read_and_written(ring, ks, ferry):
    url = filled(ring, ks, 8000, replication=topology("'east': 3"))
    process = ferry.start_copy(f"cql://127.0.11.2,127.0.11.1/{ks}", f"cql://127.0.11.2/{ks}_2", until=2000)
    ring.nodes[1].stop()
    try:
        result = ferry.finish(process)
        assert "127.0.11.2:9042 is down" in result.stderr
        assert result.counts() == (8000, 0, 0)
        assert ferry.copy(url.replace("127.0.11.1", "127.0.11.2,127.0.11.3"), f"{ring.url}/{ks}_2").counts() == (
            8000,
            0,
            0,
        )
    finally:
        ring.nodes[1].start()
        ring.await_nodes()
    assert ring.cells(f"{ks}_2", "t") == ring.cells(ks, "t")


def test_counters_wait_for_every_replica_and_are_verified_on_the_ring(old, ring, ks, ferry):
    table = "CREATE TABLE t (k int PRIMARY KEY, n counter)"
    url = old.create(ks, table)
    old.fill(f"UPDATE {ks}.t SET n = n + ? WHERE k = ?", [(k - 9, k) for k in range(6000)])
    ring.create(ks, table, replication=topology("'east': 3"))
    process = ferry.start_copy(url, ring.url, "--verify", until=500, rate=800)
    ring.nodes[1].stop()
    try:
        assert ferry.written() < 6000
    finally:
        ring.nodes[1].start()
        ring.await_nodes()
    result = ferry.finish(process)
    assert (result.counts(), result.findings()) == ((6000, 0, 0), {"matching": 6000})
    assert ring.values(ks) == old.values(ks)


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def test_random_partitioner_both_ways_over_ipv6(databases, old, new, ks, ferry):
    settings = {"partitioner": "org.apache.cassandra.dht.RandomPartitioner"}
    random = databases(Node("::1" if has_ipv6() else "127.0.10.6", "4.1", settings=settings))
    ferry.copy(filled(old, ks, 6000), random.url)
    assert assert_same(old, random, ks, "t") == 6000
    process = ferry.start_copy(f"{random.url}/{ks}", new.url, until=1000)
    process.terminate()
    ferry.finish(process, expect=5)
    assert ferry.copy(f"{random.url}/{ks}", new.url).counts() == (6000, 0, 0)
    assert assert_same(old, new, ks, "t") == 6000
    half = len(random.run(f"SELECT b FROM {ks}.t WHERE token(a, b) > {2**126}"))
    assert ferry.copy(f"{random.url}/{ks}", new.url, "--tokens", f"{2**126}:{2**127}").counts() == (half, 0, 0)
    assert ferry.verify(f"{random.url}/{ks}", new.url, "--tokens", f"{2**126}:{2**127}").findings() == {
        "matching": half
    }
    random.run(
        f"DELETE FROM {ks}.t WHERE a = '' AND b = 20", f"UPDATE {ks}.t SET v = 2 WHERE a = '' AND b = 40 AND c = 0"
    )
    found = ferry.verify(f"{old.url}/{ks}", random.url, "--overwrite-newer").findings()
    assert found == {"matching": 5998, "missing": 1, "different": 1, "repaired": 2}
    assert random.values(ks) == old.values(ks)
    if not has_ipv6():
        pytest.skip("this machine has no IPv6, so only the partitioner was tested")
