"""Apache Cassandra nodes, each on a loopback address of its own."""

import ipaddress
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cassandra import ConsistencyLevel
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile, Session
from cassandra.policies import ConstantReconnectionPolicy, RoundRobinPolicy, TokenAwarePolicy

from lab import install

PORT = 9042
# Series: (release, the Java that it runs on).
RELEASES = {"3.11": ("3.11.19", 8), "4.1": ("4.1.10", 11), "5.0": ("5.0.9", 17)}

# The parts of the JDK that Cassandra reaches into.
_OPENED = {
    "java.base": "java.io java.lang java.lang.module java.lang.reflect java.math java.net java.nio java.util "
    "java.util.concurrent java.util.concurrent.atomic sun.nio.ch jdk.internal.loader jdk.internal.math "
    "jdk.internal.misc jdk.internal.module jdk.internal.ref jdk.internal.reflect jdk.internal.util.jar",
    "java.management.rmi": "com.sun.jmx.remote.internal.rmi",
    "java.rmi": "sun.rmi.registry sun.rmi.server",
    "jdk.management": "com.sun.management.internal",
}


def cql_url(address: str) -> str:
    return f"cql://[{address}]" if ":" in address else f"cql://{address}"


def _options(properties: Mapping[str, object]) -> list[str]:
    return [f"-D{name}={value}" for name, value in properties.items()]


@dataclass
class Node:
    """One server. Its data outlives `stop`, so that it can be started again."""

    address: str
    version: str = "5.0"
    seed: str | None = None  # another node's address, to join its cluster
    data_centre: str = "datacenter1"
    heap: str = "1g"
    settings: Mapping[str, object] = field(default_factory=dict)  # for cassandra.yaml

    def __post_init__(self) -> None:
        if not ipaddress.ip_address(self.address).is_loopback:
            raise ValueError(f"{self.address} is not a loopback address")
        self.home = install.CACHE / "nodes" / self.address.replace(":", "_")
        self.log = self.home / "log"
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return cql_url(self.address)

    @property
    def pid(self) -> int | None:
        """The server's process, if the one that was started from this folder still runs."""
        try:
            pid = int((self.home / "pid").read_text())
            return pid if os.fsencode(self.home) + b"/" in Path(f"/proc/{pid}/cmdline").read_bytes() else None
        except (FileNotFoundError, ProcessLookupError):
            return None

    def launch(self) -> None:
        """Starts the server without waiting for it."""
        if self.pid or (self._process and self._process.poll() is None):
            return
        if self._answers():
            raise RuntimeError(f"something else already listens on {self.address}:{PORT}")
        self._write_settings()
        with socket.create_server(("127.0.0.1", 0)) as free:
            (self.home / "jmx").write_text(str(free.getsockname()[1]))
        properties = {
            "cassandra-foreground": "yes",
            "cassandra.config": (self.home / "cassandra.yaml").as_uri(),
            "cassandra-rackdc.properties": (self.home / "rackdc.properties").as_uri(),
            "cassandra.storagedir": f"{self.home}/",
            "cassandra.triggers_dir": self.home,
            "cassandra.jmx.local.port": (self.home / "jmx").read_text(),
            "cassandra.ring_delay_ms": 1000,
            "cassandra.skip_wait_for_gossip_to_settle": 0,
            "cassandra.superuser_setup_delay_ms": 0,
            "jdk.attach.allowAttachSelf": "true",
        }
        command = [*self._java("INFO"), f"-Xms{self.heap}", f"-Xmx{self.heap}", "-XX:+UseParallelGC"]
        command += [f"-javaagent:{next(self._jars().glob('jamm-*.jar'))}", *_options(properties)]
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                [*command, "org.apache.cassandra.service.CassandraDaemon"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.home,
                start_new_session=True,
            )
        (self.home / "pid").write_text(str(self._process.pid))

    def start(self) -> None:
        """Returns once the server answers."""
        self.launch()
        deadline = time.monotonic() + 240
        while not self._answers():
            if (self._process and self._process.poll() is not None) or time.monotonic() > deadline:
                raise RuntimeError(f"Cassandra did not start on {self.address}:\n{self.log.read_text()[-4000:]}")
            time.sleep(0.1)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        if pid := self.pid:
            os.kill(pid, how)
        if self._process:
            self._process.wait()
        while pid and (self.pid or self._answers()):
            time.sleep(0.05)

    def remove(self) -> None:
        self.stop()
        shutil.rmtree(self.home, ignore_errors=True)

    def nodetool(self, *arguments: str) -> str:
        command = [*self._java("ERROR"), "-XX:TieredStopAtLevel=1", "org.apache.cassandra.tools.NodeTool"]
        command += ["-p", (self.home / "jmx").read_text(), *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def _jars(self) -> Path:
        parts = ["all", "thrift"] if self.version == "3.11" else ["all"]
        server = [f"org.apache.cassandra:cassandra-{part}:{RELEASES[self.version][0]}" for part in parts]
        driver = "com.datastax.cassandra:cassandra-driver-core:3.11.5:shaded"  # needed, but not declared
        return install.jars(f"cassandra-{self.version}", server, alone=[driver])

    def _java(self, log_level: str) -> list[str]:
        release = RELEASES[self.version][1]
        properties = {
            "logback.configurationFile": Path(__file__).with_name("logback.xml"),
            "log.level": log_level,
            "java.net.preferIPv4Stack": str(":" not in self.address).lower(),
        }
        command = [str(install.java(release)), "-cp", f"{self._jars()}/*", *_options(properties)]
        if release > 8:
            command += [f"--add-opens={m}/{p}=ALL-UNNAMED" for m, packages in _OPENED.items() for p in packages.split()]
        return command

    def _write_settings(self) -> None:
        seed = self.seed or self.address
        settings: dict[str, object] = {
            "cluster_name": f"lab {seed}",
            "listen_address": self.address,
            "rpc_address": self.address,
            "start_native_transport": True,
            "num_tokens": 16,
            "auto_bootstrap": False,
            "auto_snapshot": False,
            "partitioner": "org.apache.cassandra.dht.Murmur3Partitioner",
            "endpoint_snitch": "GossipingPropertyFileSnitch",
            "commitlog_sync": "periodic",
            "seed_provider": [
                {"class_name": "org.apache.cassandra.locator.SimpleSeedProvider", "parameters": [{"seeds": seed}]}
            ],
        }
        if self.version == "3.11":
            settings["commitlog_sync_period_in_ms"] = 10000
        else:
            settings |= {"commitlog_sync_period": "10000ms", "materialized_views_enabled": True}
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "rackdc.properties").write_text(f"dc={self.data_centre}\nrack=rack1\n")
        (self.home / "cassandra.yaml").write_text(json.dumps(settings | dict(self.settings), indent=2))

    def _answers(self) -> bool:
        try:
            socket.create_connection((self.address, PORT), timeout=1).close()
        except OSError:
            return False
        return True


def start_all(nodes: Sequence[Node]) -> None:
    """Starts the seeds together, then the nodes that join them."""
    for group in ([n for n in nodes if not n.seed], [n for n in nodes if n.seed]):
        for node in group:
            node.launch()
        for node in group:
            node.start()


@contextmanager
def running(*nodes: Node) -> Iterator[None]:
    """Runs empty nodes, and removes them afterwards."""
    try:
        for node in nodes:
            node.remove()
        start_all(nodes)
        yield
    finally:
        for node in nodes:
            node.remove()


def connect(address: str, **options: object) -> Session:
    """A session of the Python driver, at QUORUM. End it with `session.cluster.shutdown()`."""
    profile = ExecutionProfile(
        load_balancing_policy=TokenAwarePolicy(RoundRobinPolicy()),
        consistency_level=ConsistencyLevel.QUORUM,
        request_timeout=120,
    )
    defaults = {
        "protocol_version": 4,
        "execution_profiles": {EXEC_PROFILE_DEFAULT: profile},
        "reconnection_policy": ConstantReconnectionPolicy(0.5, max_attempts=None),
        "schema_metadata_enabled": False,
        "connect_timeout": 30,
        "control_connection_timeout": 30,
    }
    return Cluster([address], **(defaults | options)).connect()


@contextmanager
def connected(address: str) -> Iterator[Session]:
    session = connect(address)
    try:
        yield session
    finally:
        session.cluster.shutdown()
