"""Real servers, each started when a test first needs it and shared by the rest.

CQLFERRY_TEST_OLD, _NEW, _V41 and _V311 each name the address of a running cluster to use instead.
"""

import os
from contextlib import ExitStack

import pytest

from lab.cassandra import Node, running
from support.database import Database, new_keyspace
from support.program import Program


@pytest.fixture(scope="session")
def databases():
    """Gives a function that starts a cluster, and removes them all at the end."""
    with ExitStack() as stack:

        def start(*nodes, setting=""):
            if address := os.environ.get(setting):
                database = stack.enter_context(Database(address))
                stack.callback(database.drop_our_keyspaces)
                return database
            stack.enter_context(running(*nodes))
            return stack.enter_context(Database(nodes[0].address, nodes))

        yield start


@pytest.fixture(scope="session")
def old(databases):
    return databases(Node("127.0.10.1"), setting="CQLFERRY_TEST_OLD")


@pytest.fixture(scope="session")
def new(databases):
    return databases(Node("127.0.10.2"), setting="CQLFERRY_TEST_NEW")


@pytest.fixture(scope="session")
def v41(databases):
    return databases(Node("127.0.10.3", "4.1"), setting="CQLFERRY_TEST_V41")


@pytest.fixture(scope="session")
def v311(databases):
    return databases(Node("127.0.10.4", "3.11"), setting="CQLFERRY_TEST_V311")


@pytest.fixture(scope="session")
def ring(databases):
    """Three nodes in the east, and one in the west."""
    nodes = [
        Node(f"127.0.11.{i}", seed="127.0.11.1" if i > 1 else None, data_centre="west" if i == 4 else "east")
        for i in (1, 2, 3, 4)
    ]
    database = databases(*nodes)
    database.await_nodes()
    return database


@pytest.fixture
def source(request):
    """For a test that is parametrized with the names of clusters."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def target(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def ks():
    return new_keyspace()


@pytest.fixture
def ferry(tmp_path):
    with Program(tmp_path) as program:
        yield program
