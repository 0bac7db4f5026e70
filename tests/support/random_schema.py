"""Random tables."""

from dataclasses import dataclass

from support.random_types import Type


@dataclass
class Table:
    keyspace: str
    name: str
    partition_key: dict[str, Type]
    clustering: dict[str, Type]
    statics: dict[str, Type]
    regulars: dict[str, Type]
    descending: list[str]
    default_ttl: int

    def __str__(self):
        return f"{self.keyspace}.{self.name}"

    @property
    def columns(self):
        return self.partition_key | self.clustering | self.statics | self.regulars

    @property
    def definition(self):
        columns = [f"{name} {kind}{' STATIC' * (name in self.statics)}" for name, kind in self.columns.items()]
        key = [f"({', '.join(self.partition_key)})", *self.clustering]
        options = f"default_time_to_live = {self.default_ttl}"
        if self.clustering:
            order = [f"{name} {'DESC' if name in self.descending else 'ASC'}" for name in self.clustering]
            options += f" AND CLUSTERING ORDER BY ({', '.join(order)})"
        return f"CREATE TABLE {self} ({', '.join(columns)}, PRIMARY KEY ({', '.join(key)})) WITH {options}"


def random_table(rng, types, keyspace, name):
    def keys(prefix, counts):
        return {f"{prefix}{i}": types.frozen(rng.choice([0, 2]), ordered=True) for i in range(rng.choice(counts))}

    def values(prefix, counts):
        draw = [types.frozen, types.frozen, types.multi_cell]
        return {f"{prefix}{i}": rng.choice(draw)() for i in range(rng.choice(counts))}

    partition_key, clustering = keys("p", [1, 1, 2, 3]), keys("c", [0, 1, 1, 2, 3])
    return Table(
        keyspace,
        name,
        partition_key,
        clustering,
        statics=values("s", [0, 1, 3] if clustering else [0]),
        regulars=values("v", [0, 1, 3, 5, 8, 8, 20]),
        descending=[column for column in clustering if rng.random() < 0.5],
        default_ttl=rng.choice([0, 0, 0, 500_000]),
    )
