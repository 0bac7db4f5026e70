"""Looks at a cluster through the Python driver, which shares no code with cqlferry."""

import itertools
import secrets
import struct
import time
from typing import ClassVar

from cassandra import InvalidRequest
from cassandra.concurrent import execute_concurrent_with_args
from cassandra.cqltypes import BytesType
from cassandra.protocol import ResultMessage, _ProtocolHandler

from lab.cassandra import connect, cql_url

_PREFIX = f"test_{secrets.token_hex(4)}_"
_numbers_used = itertools.count()


def new_keyspace():
    """A name that no other test, or run of the tests, uses."""
    return f"{_PREFIX}{next(_numbers_used)}x"


class _RawResult(ResultMessage):
    @classmethod
    def read_type(cls, f, user_type_map):
        ResultMessage.read_type(f, user_type_map)
        return BytesType


class _RawHandler(_ProtocolHandler):
    """Leaves every value as the bytes that the server sent."""

    message_types_by_opcode: ClassVar = _ProtocolHandler.message_types_by_opcode | {_RawResult.opcode: _RawResult}


def quote(name):
    return '"' + name.replace('"', '""') + '"'


def _numbers(raw, is_list):
    """A write time or TTL, or for a multi-cell column those of its elements."""
    if raw is None or not is_list:
        return [raw and int.from_bytes(raw, signed=True)]
    numbers, at = [], 4
    while at < len(raw):
        (size,) = struct.unpack_from(">i", raw, at)
        numbers.append(int.from_bytes(raw[at + 4 : at + 4 + size], signed=True) if size > 0 else None)
        at += 4 + max(size, 0)
    return numbers


class Database:
    def __init__(self, address, nodes=(), **options):
        self.address = address
        self.nodes = nodes
        self.url = cql_url(address)
        self.session = connect(address, **options)
        self._raw = self.session.cluster.connect()
        self._raw.client_protocol_handler = _RawHandler

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.session.cluster.shutdown()

    def run(self, *statements):
        for statement in statements:
            result = self.session.execute(statement)
        return [tuple(row) for row in result]

    def create(self, keyspace, *statements, replication="'class': 'SimpleStrategy', 'replication_factor': 1"):
        """Creates a keyspace and runs statements in it. Returns its URL."""
        self.run(f"CREATE KEYSPACE {keyspace} WITH replication = {{{replication}}}", f"USE {keyspace}", *statements)
        return f"{self.url}/{keyspace.strip('"')}"

    def fill(self, statement, rows, concurrency=64):
        execute_concurrent_with_args(self.session, self.session.prepare(statement), rows, concurrency=concurrency)

    def count(self, table):
        return sum(1 for _ in self._raw.execute(f"SELECT * FROM {table}"))

    def has_keyspace(self, keyspace):
        return bool(self.run(f"SELECT * FROM system_schema.keyspaces WHERE keyspace_name = '{keyspace}'"))

    def drop_our_keyspaces(self):
        for (name,) in self.run("SELECT keyspace_name FROM system_schema.keyspaces"):
            if _PREFIX in name.lower():
                self.run(f"DROP KEYSPACE {quote(name)}")

    def await_nodes(self):
        """Waits until this client, and the nodes themselves, see every node again."""
        deadline = time.monotonic() + 120
        while True:
            try:
                for host in self.session.cluster.metadata.all_hosts():
                    for session in (self.session, self._raw):
                        session.execute("SELECT * FROM system.local", host=host)
                if len(self.nodes) == 1 or all(
                    n.nodetool("status").count("\nUN") == len(self.nodes) for n in self.nodes
                ):
                    return
            except Exception:
                if time.monotonic() > deadline:
                    raise
            assert time.monotonic() < deadline
            time.sleep(0.3)

    def values(self, keyspace, table="t"):
        """{key: {column: bytes}}"""
        return {key: {name: cell[0] for name, cell in row.items()} for key, row in self.cells(keyspace, table).items()}

    def cells(self, keyspace, table):
        """{key: {column: (bytes, write times, moments of expiry)}}; the times are None where they cannot be read."""
        where = f"WHERE keyspace_name = '{keyspace}' AND table_name = '{table}'"
        columns = sorted(self.run(f"SELECT column_name, kind FROM system_schema.columns {where}"))
        key = [name for name, kind in columns if kind in ("partition_key", "clustering")]
        others = [name for name, _ in columns if name not in key]
        name = f"{quote(keyspace)}.{quote(table)}"
        is_list = {}
        for column in others:
            try:
                probe = self.session.prepare(f"SELECT WRITETIME({quote(column)}) FROM {name}")
                is_list[column] = probe.result_metadata[0][3].typename == "list"
            except InvalidRequest:
                pass
        outputs = [quote(column) for column in key + others]
        outputs += [f"{function}({quote(column)})" for column in is_list for function in ("WRITETIME", "TTL")]
        select = ", ".join(f"{output} AS c{i}" for i, output in enumerate(outputs))
        rows = {}
        for row in self._raw.execute(f"SELECT {select}, toUnixTimestamp(now()) AS now FROM {name}"):
            now = int.from_bytes(row.now) // 1000
            times = iter(row[len(key) + len(others) :])
            cells = rows[row[: len(key)]] = {}
            for column, value in zip(others, row[len(key) :], strict=False):
                cells[column] = (value, None, None)
                if column in is_list:
                    written, ttls = _numbers(next(times), is_list[column]), _numbers(next(times), is_list[column])
                    cells[column] = (value, written, [ttl and now + ttl for ttl in ttls])
        return rows


def assert_same(source, target, keyspace, table, write_times=True):
    """Both have the same bytes, the same write times, and the same expiry to within 2 s. Returns the row count."""
    ours, theirs = source.cells(keyspace, table), target.cells(keyspace, table)
    assert len(ours) == len(theirs)
    assert set(ours) == set(theirs)
    for key, cells in ours.items():
        for column, (value, written, expiries) in cells.items():
            other_value, other_written, other_expiries = theirs[key][column]
            assert other_value == value, (key, column)
            if written is None or other_written is None:
                continue
            assert other_written == written or not write_times, (key, column)
            for a, b in zip(expiries, other_expiries, strict=True):
                assert a == b or (a and b and abs(a - b) <= 2), (key, column)
    return len(ours)
