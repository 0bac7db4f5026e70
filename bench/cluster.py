"""The Cassandra clusters of the benchmark, and what is asked of them between runs."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from cassandra.cluster import Session

from bench.process import BenchError, cpu_seconds
from bench.workloads import KEYSPACE, Workload
from lab.cassandra import Node, connected, running, start_all

_BATCH_WARNING = re.compile(r"^\S+ WARN .*\bbatch\b", re.IGNORECASE | re.MULTILINE)
_IDLE_CORES = 0.05  # a node that uses less is at rest
_IDLE_PATIENCE = 180  # seconds


@dataclass(frozen=True)
class Cluster:
    """Nodes that share one ring."""

    nodes: tuple[Node, ...]

    @property
    def contact(self) -> Node:
        return self.nodes[0]

    @contextmanager
    def up(self, keep: bool) -> Iterator[None]:
        """Uses the nodes if an earlier run kept them. Otherwise starts empty ones, which stay only with `keep`."""
        if all(node.pid for node in self.nodes):
            yield
        elif keep:
            self.remove()
            start_all(self.nodes)
            yield
        else:
            with running(*self.nodes):
                yield

    def remove(self) -> None:
        for node in self.nodes:
            node.remove()

    def session(self) -> AbstractContextManager[Session]:
        """A connection that ends with the block, so that no driver runs beside a timed command."""
        return connected(self.contact.address)

    def await_ring(self) -> None:
        """Returns once every node sees every node as up."""
        deadline = time.monotonic() + 120
        for node in self.nodes:
            while len(re.findall(r"^UN ", node.nodetool("status"), re.MULTILINE)) < len(self.nodes):
                if time.monotonic() > deadline:
                    raise BenchError(f"{node.address} does not see its whole cluster; see {node.log}")
                time.sleep(1)

    def create(self, workload: Workload, replicas: int) -> None:
        """Makes an empty table, in place of any of that name."""
        replication = f"WITH replication = {{'class': 'SimpleStrategy', 'replication_factor': {replicas}}}"
        with self.session() as session:
            session.execute(f"CREATE KEYSPACE IF NOT EXISTS {KEYSPACE} {replication}")
            session.execute(f"DROP TABLE IF EXISTS {workload.table}")
            session.execute(workload.ddl)

    def compact(self, workload: Workload) -> None:
        """Leaves the table in one SSTable on each node."""
        for node in self.nodes:
            node.nodetool("flush", KEYSPACE, workload.name)
            node.nodetool("compact", KEYSPACE, workload.name)

    def clear(self) -> None:
        with self.session() as session:
            session.execute(f"DROP KEYSPACE IF EXISTS {KEYSPACE}")

    def cpu_seconds(self) -> float:
        """What all nodes have spent so far."""
        pids = []
        for node in self.nodes:
            if not (pid := node.pid):
                raise BenchError(f"the node on {node.address} has died:\n{node.log.read_text()[-4000:]}")
            pids.append(pid)
        return cpu_seconds(pids)

    def batch_warnings(self) -> int:
        """How many were logged so far. The one about too many partitions is logged at most once a minute."""
        return sum(len(_BATCH_WARNING.findall(node.log.read_text(errors="replace"))) for node in self.nodes)


def await_idle(clusters: Sequence[Cluster]) -> None:
    """Returns after a second in which the servers did next to nothing."""
    allowed = _IDLE_CORES * sum(len(cluster.nodes) for cluster in clusters)
    for _ in range(_IDLE_PATIENCE):
        before = sum(cluster.cpu_seconds() for cluster in clusters)
        time.sleep(1)
        if sum(cluster.cpu_seconds() for cluster in clusters) - before < allowed:
            return
    raise BenchError(f"the servers are still busy after {_IDLE_PATIENCE} s")


SOURCE = Cluster((Node("127.0.20.1", heap="4g"),))
# By number of nodes.
TARGETS = {
    1: Cluster((Node("127.0.20.2", heap="4g"),)),
    3: Cluster(
        (
            Node("127.0.20.11", heap="2g"),
            Node("127.0.20.12", heap="2g", seed="127.0.20.11"),
            Node("127.0.20.13", heap="2g", seed="127.0.20.11"),
        )
    ),
}
