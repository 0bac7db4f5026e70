"""Counters end with the source's totals, whatever happens to an add."""

import threading

from support.faults import FaultProxy

TABLE = "CREATE TABLE t (k int, c int, s counter static, a counter, b counter, PRIMARY KEY (k, c))"


def filled(database, ks, rows):
    url = database.create(ks, TABLE)
    database.fill(f"UPDATE {ks}.t SET s = s + 4 WHERE k = ?", [(k,) for k in range(rows // 4)])
    add = f"UPDATE {ks}.t SET a = a + ? WHERE k = ? AND c = ?"
    database.fill(add, [(i - 5, i // 4, i % 4) for i in range(rows)])
    return url


def totals(database, ks):
    return sorted(database.run(f"SELECT k, c, s, a, b FROM {ks}.t"), key=repr)


def test_totals_nulls_and_zeros_also_after_a_second_run(old, new, ks, ferry):
    url = filled(old, ks, 100)
    old.run(
        f"UPDATE {ks}.t SET a = a + {2**63 - 1}, b = b + 0 WHERE k = -1 AND c = 0",
        f"UPDATE {ks}.t SET s = s + 0 WHERE k = -2",
    )
    result = ferry.copy(url, new.url, "--verify")
    assert (result.counts(), result.findings()) == ((102, 0, 0), {"matching": 102})
    assert totals(new, ks) == totals(old, ks)
    assert (1, 1, 4, 0, None) in totals(new, ks)

    old.run(f"UPDATE {ks}.t SET a = a - 3, b = b + 0, s = s + 2 WHERE k = 2 AND c = 0")
    new.run(*[f"UPDATE {ks}.t SET a = a - {2**63 - 1} WHERE k = -1 AND c = 0"] * 2)
    assert ferry.copy(url, new.url).counts() == (102, 0, 0)
    assert totals(new, ks) == totals(old, ks)


def test_adds_with_no_known_outcome_are_not_sent_again(old, new, ks, ferry):
    url = filled(old, ks, 4000)
    faults = dict.fromkeys(("timeout", "lost_reply", "late", "unavailable", "overloaded", "unprepared"), 0.06)
    with FaultProxy(new.address, on="batch", longest_lateness=3, cut_reply=0.01, **faults) as proxy:
        assert ferry.copy(url, proxy.url).counts() == (4000, 0, 0)
    assert proxy.counts["lost_reply"] > 0 < proxy.counts["late"]
    assert totals(new, ks) == totals(old, ks)


def test_a_killed_copy_resumes(old, new, ks, ferry):
    url = filled(old, ks, 6000)
    process = ferry.start_copy(url, new.url, until=500, rate=1000)
    process.kill()
    process.wait()
    assert 500 <= new.count(f"{ks}.t") < 6000
    assert ferry.copy(url, new.url).counts() == (6000, 0, 0)
    assert totals(new, ks) == totals(old, ks)


def test_verify_and_repair(old, v311, ks, ferry):
    url = filled(old, ks, 20)
    v311.create(ks, TABLE)
    v311.run(
        f"UPDATE {ks}.t SET a = a + 100, b = b + 1, s = s + 4 WHERE k = 0 AND c = 0",
        f"UPDATE {ks}.t SET a = a + 1 WHERE k = 0 AND c = 9",
    )
    result = ferry.verify(url, v311.url, "--repair", expect=4)
    assert result.findings() == {"missing": 19, "extra": 1, "different": 1, "repaired": 19}
    assert ferry.verify(url, v311.url, "--delete-extra").findings()["repaired"] == 2
    assert totals(v311, ks) == totals(old, ks)


def test_a_counter_that_was_deleted_on_the_target_is_rejected(old, new, ks, ferry):
    url = filled(old, ks, 8)
    new.create(ks, TABLE, "DELETE a FROM t WHERE k = 1 AND c = 1")
    result = ferry.copy(url, new.url, expect=3)
    assert result.counts() == (7, 1, 0)
    (reject,) = result.report(file="rejects_file")
    assert (reject["key"], "deleted on the target" in reject["reason"]) == ("k = 1 AND c = 1", True)


def test_a_counter_that_keeps_moving_on_the_target_waits_for_a_pause(old, new, ks, ferry):
    url = filled(old, ks, 8)
    add = f"UPDATE {ks}.t SET a = a + 1 WHERE k = 1 AND c = 1"
    new.create(ks, TABLE, add)
    old.run(add, add)
    done = threading.Event()

    def increment():
        while not done.wait(0.05):
            old.run(add)
            new.run(add)

    writer = threading.Thread(target=increment)
    writer.start()
    try:
        result = ferry.copy(url, new.url, "--clock-skew", "500ms", expect=5)
    finally:
        done.set()
        writer.join()
    assert [part["place"] for part in result.table()["parked"]] == ["k = 1 AND c = 1"]
    assert ferry.copy(url, new.url, "--clock-skew", "500ms").counts() == (8, 0, 0)
    assert totals(new, ks) == totals(old, ks)
