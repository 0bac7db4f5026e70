"""The peers that run on Spark, each with its throttle lifted and its batches tuned."""

import hashlib
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from bench.process import Command
from bench.workloads import KEYSPACE, Workload
from lab import install

CDM_SETTING = "CQLFERRY_CDM_JAR"

_CONNECTOR = ["org.apache.spark:spark-sql_2.13:3.5.8", "com.datastax.spark:spark-cassandra-connector_2.13:3.5.1"]
_SPARK_FOR_CDM = ["org.apache.spark:spark-sql_2.13:4.1.2"]  # CDM 6 brings its own connector
# The parts of java.base that Spark reaches into.
_OPENED = (
    "java.io java.lang java.lang.invoke java.lang.reflect java.net java.nio java.util java.util.concurrent "
    "java.util.concurrent.atomic jdk.internal.ref sun.nio.ch sun.nio.cs sun.security.action sun.util.calendar"
)
_LOCAL = {
    "spark.master": "local[*]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.local.dir": ".",
}


def _submit(jars: Path, job: Path, main: str, settings: Mapping[str, object], *java_options: str) -> Command:
    command: list[str | Path] = [install.java(17), "-Xmx4g", "-XX:+UseParallelGC", *java_options, "-cp", f"{jars}/*"]
    command += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED.split()]
    command += ["org.apache.spark.deploy.SparkSubmit", "--class", main]
    for name, value in {**_LOCAL, **settings}.items():
        command += ["--conf", f"{name}={value}"]
    return [*command, job]


def _compile(source: Path, jars: Path) -> Path:
    def fill(folder: Path) -> None:
        classes = folder / "classes"
        classes.mkdir(parents=True)
        subprocess.run(["javac", "-proc:none", "-cp", f"{jars}/*", "-d", classes, source], check=True)
        subprocess.run(["jar", "--create", "--file", folder / "job.jar", "-C", classes, "."], check=True)

    version = hashlib.sha256(source.read_bytes() + jars.name.encode()).hexdigest()[:8]
    return install.once(f"spark-job-{version}", fill) / "job.jar"


def connector(workload: Workload, source: str, target: str) -> Command:
    """The Spark Cassandra connector, driven by SparkCopy.java."""
    settings: dict[str, object] = {
        "spark.sql.extensions": "com.datastax.spark.connector.CassandraSparkExtensions",
        "spark.cassandra.input.fetch.sizeInRows": 5000,
        "spark.cassandra.output.concurrent.writes": 32,
    }
    if workload.wide:
        settings["spark.cassandra.output.batch.size.bytes"] = 16000
    else:
        settings["spark.cassandra.output.batch.grouping.key"] = "replica_set"
        settings["spark.cassandra.output.batch.size.rows"] = 10
    jars = install.jars("spark", _CONNECTOR)
    job = _compile(Path(__file__).with_name("SparkCopy.java"), jars)
    return [*_submit(jars, job, "SparkCopy", settings), source, target, KEYSPACE, workload.name, workload.timed_column]


def cdm(workload: Workload, source: str, target: str, main: str = "Migrate") -> Command:
    """Cassandra Data Migrator 6, from the jar that the setting names."""
    settings = {
        "spark.cdm.connect.origin.host": source,
        "spark.cdm.connect.target.host": target,
        "spark.cdm.schema.origin.keyspaceTable": workload.table,
        "spark.cdm.perfops.ratelimit.origin": 100_000_000,
        "spark.cdm.perfops.ratelimit.target": 100_000_000,
        "spark.cdm.perfops.numParts": 128,
        "spark.cdm.perfops.fetchSizeInRows": 2000,
        "spark.cdm.perfops.batchSize": 100 if workload.wide else 10,
    }
    # At the driver's default of 1,024, CDM loses rows and still reports success.
    requests = "-Ddatastax-java-driver.advanced.connection.max-requests-per-connection=30000"
    job = Path(os.environ[CDM_SETTING]).resolve()
    return _submit(install.jars("spark-4", _SPARK_FOR_CDM), job, f"com.datastax.cdm.job.{main}", settings, requests)
