"""The selftest passes on sound servers, fails on one that loses writes, and leaves nothing behind."""

import struct
import time

import pytest

from support.relay import BATCH, Relay


def scratch_keyspaces(database):
    names = database.run("SELECT keyspace_name FROM system_schema.keyspaces")
    return [name for (name,) in names if name.startswith("cqlferry_selftest")]


@pytest.mark.parametrize(
    ("target", "lacks"), [("new", []), ("v41", ["vectors"]), ("v311", ["vectors"])], indirect=["target"]
)
def test_it_passes(target, lacks, ferry):
    checks = ferry.run("selftest", target.url, "--json").json["checks"]
    assert [check["name"] for check in checks if check["outcome"] != "passed"] == lacks
    assert len(checks) > 10
    assert not scratch_keyspaces(target)
    assert not list(ferry.folder.iterdir())


def test_it_fails_where_write_times_are_not_kept(new, ferry):
    def handle(request):
        if request.opcode == BATCH:
            request.replace(struct.pack(">iq", 8, 2000), struct.pack(">iq", 8, 2001))
        request.forward()

    with Relay(new.address, handle) as relay:
        result = ferry.run("selftest", relay.url, "--target-protocol", "4", expect=1)
    assert "FAILED   write times and expiry of each cell" in result.stdout
    assert not scratch_keyspaces(new)


def test_it_cleans_up_when_interrupted(new, ferry):
    process = ferry.start("selftest", new.url)
    while not scratch_keyspaces(new):
        assert process.poll() is None
        time.sleep(0.05)
    process.terminate()
    ferry.finish(process, expect=5)
    assert not scratch_keyspaces(new)
