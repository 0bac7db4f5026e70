"""The tables that are copied, and their generated rows."""

import csv
import hashlib
import string
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from lab import install

KEYSPACE = "bench"
_EPOCH = datetime(2024, 1, 1, tzinfo=UTC)
_ROWS_PER_DEVICE = 100

type Row = tuple[object, ...]


def _lexicon(random: Random) -> list[str]:
    lengths = random.choices(range(4, 10), k=5000)
    return ["".join(random.choices(string.ascii_lowercase, k=length)) for length in lengths]


def _users(count: int, random: Random) -> Iterator[Row]:
    lexicon = _lexicon(random)
    for number in range(count):
        key = uuid.UUID(bytes=random.randbytes(16), version=4)
        given, family, city = (random.choice(lexicon) for _ in range(3))
        email = f"{given}.{family}{number}@example.org"
        age, balance, active = random.randrange(18, 91), random.randrange(1_000_000) / 100, random.randrange(5) > 0
        created = _EPOCH + timedelta(seconds=number)
        yield key, f"{given} {family}", email, city, age, balance, active, created.isoformat()


def _events(count: int, random: Random) -> Iterator[Row]:
    lexicon = _lexicon(random)
    kinds = random.sample(lexicon, 8)
    times = [(_EPOCH + timedelta(minutes=step)).isoformat() for step in range(_ROWS_PER_DEVICE)]
    for number in range(count):
        device, step = divmod(number, _ROWS_PER_DEVICE)
        note = " ".join(random.choices(lexicon, k=6))
        yield device, times[step], random.choice(kinds), random.randrange(100_000) / 1000, number, note


def _tallies(count: int, random: Random) -> Iterator[Row]:
    for _ in range(count):
        yield uuid.UUID(bytes=random.randbytes(16), version=4), random.randrange(100_000), random.randrange(1000)


@dataclass(frozen=True)
class Workload:
    """The shape of a table."""

    name: str
    columns: tuple[str, ...]  # each a name and a type
    key: tuple[str, ...]  # the partition key's one column, then the clustering columns
    generate: Callable[[int, Random], Iterator[Row]]

    @property
    def table(self) -> str:
        return f"{KEYSPACE}.{self.name}"

    @property
    def column_names(self) -> list[str]:
        return [column.split()[0] for column in self.columns]

    @property
    def timed_column(self) -> str:
        """A column whose write time stands for the row's."""
        return self.column_names[-1]

    @property
    def wide(self) -> bool:
        """Whether a partition holds many rows."""
        return len(self.key) > 1

    @property
    def has_counters(self) -> bool:
        return self.columns[-1].endswith(" counter")

    @property
    def ddl(self) -> str:
        return f"CREATE TABLE {self.table} ({', '.join(self.columns)}, PRIMARY KEY ({', '.join(self.key)}))"


_USERS = Workload(
    "users",
    (
        "id uuid",
        "name text",
        "email text",
        "city text",
        "age int",
        "balance double",
        "active boolean",
        "created timestamp",
    ),
    ("id",),
    _users,
)
_EVENTS = Workload(
    "events",
    ("device int", "at timestamp", "kind text", "value double", "seq bigint", "note text"),
    ("device", "at"),
    _events,
)
_COUNTERS = Workload("counters", ("id uuid", "views counter", "likes counter"), ("id",), _tallies)
_NUMBERS = Workload("numbers", ("id uuid", "views bigint", "likes bigint"), ("id",), _tallies)
WORKLOADS = {workload.name: workload for workload in (_USERS, _EVENTS, _COUNTERS, _NUMBERS)}


@dataclass(frozen=True)
class Dataset:
    """A table's exact content."""

    workload: Workload
    rows: int
    seed: int

    @property
    def name(self) -> str:
        """Changes whenever the content does, also through an edit of this file."""
        generator = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
        return f"{self.workload.name}-{self.rows}-{self.seed}-{generator}"

    def csv(self) -> Path:
        """The rows, under a header, in a cached file."""

        def fill(folder: Path) -> None:
            folder.mkdir()
            with (folder / "rows.csv").open("w", newline="") as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(self.workload.column_names)
                writer.writerows(self.workload.generate(self.rows, Random(self.seed)))

        return install.once(f"workload-{self.name}", fill) / "rows.csv"
