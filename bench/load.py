"""Fills the source, with DSBulk."""

from pathlib import Path
from tempfile import TemporaryDirectory

from bench import process
from bench.check import check_count
from bench.cluster import Cluster
from bench.report import note
from bench.workloads import KEYSPACE, Dataset
from lab import install

_DSBULK = "com.datastax.oss:dsbulk-distribution:1.11.0"


def load(source: Cluster, dataset: Dataset) -> None:
    """Leaves the dataset in one SSTable, unless a kept source already holds it."""
    workload, node = dataset.workload, source.contact
    marker = node.home / f"loaded-{workload.name}"
    if marker.exists() and marker.read_text() == dataset.name:
        return
    marker.unlink(missing_ok=True)
    jar = next(install.jars("dsbulk", [], alone=[_DSBULK]).glob("*.jar"))
    command: list[str | Path] = [install.java(17), "-jar", jar, "load", "-url", dataset.csv()]
    command += ["-h", node.address, "-k", KEYSPACE, "-t", workload.name, "--monitoring.jmx", "false"]
    command += ["--batch.mode", "REPLICA_SET", "--batch.maxBatchStatements", "100" if workload.wide else "10"]
    note(f"Loading {dataset.rows:,} rows of {workload.name}")
    source.create(workload, replicas=1)
    with TemporaryDirectory() as folder:
        process.run(command, Path(folder))
    source.compact(workload)
    node.nodetool("refreshsizeestimates")  # tools split their work by these, which otherwise lag by minutes
    check_count(source, dataset, "DSBulk")
    marker.write_text(dataset.name)
