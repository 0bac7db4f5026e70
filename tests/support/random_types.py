"""Random CQL types, and random values of them as literals."""

import ipaddress
import uuid
from dataclasses import dataclass


def _integer(bits):
    def literal(rng):
        limit = 1 << bits - 1
        return rng.choice([-limit, limit - 1, rng.randrange(-3, 4), *(rng.randrange(-limit, limit) for _ in range(3))])

    return literal


def _text(alphabet):
    return lambda rng: "'" + "".join(rng.choices(alphabet, k=rng.choice([1, 2, 5, 30]))).replace("'", "''") + "'"


def _real(rng):
    return rng.choice(["NaN", "-Infinity", "Infinity", "-0.0", "0.0", *(rng.uniform(-1e6, 1e6) for _ in range(5))])


def _uuid(*versions):
    return lambda rng: uuid.UUID(int=rng.getrandbits(128), version=rng.choice(versions))


def _decimal(rng):
    """Some end in a zero, but no two are one number in two spellings, which a key would not keep apart."""
    digits = rng.randrange(-(10**20), 10**20) // 10 ** rng.randrange(20) * 10 + rng.randrange(1, 10)
    exponent = rng.randrange(-30, 30)
    return f"{digits}{'0' * (exponent % 2)}E{exponent - exponent % 2}"


def _duration(rng):
    return f"{rng.choice(['', '-'])}{rng.randrange(99)}mo{rng.randrange(99)}d{rng.randrange(10**15)}ns"


SCALARS = {
    "ascii": _text("ab '\"\\\n~"),
    "bigint": _integer(64),
    "blob": lambda rng: "0x" + rng.randbytes(rng.choice([1, 2, 8, 70])).hex(),
    "boolean": lambda rng: rng.choice(["true", "false"]),
    "date": lambda rng: _integer(32)(rng) + (1 << 31),
    "decimal": _decimal,
    "double": _real,
    "duration": _duration,
    "float": _real,
    "inet": lambda rng: f"'{ipaddress.ip_address(rng.randbytes(rng.choice([4, 16])))}'",
    "int": _integer(32),
    "smallint": _integer(16),
    "text": _text("ab 'é\x00ü中😀"),
    "time": lambda rng: rng.randrange(86_400 * 10**9),
    "timestamp": _integer(64),
    "timeuuid": _uuid(1),
    "tinyint": _integer(8),
    "uuid": _uuid(1, 4),
    "varint": lambda rng: _integer(rng.choice([8, 64, 65, 200]))(rng),
}
_NEVER_EMPTY = ("date", "duration", "smallint", "time", "tinyint")
COLLECTIONS = ("list", "set", "map")


@dataclass(frozen=True)
class Type:
    kind: str  # one of SCALARS or COLLECTIONS, tuple, vector or user
    parts: tuple["Type", ...] = ()
    multi_cell: bool = False
    name: str = ""  # of a user type, whose fields are f0, f1 and so on
    dimension: int = 0

    def __str__(self):
        if self.kind in SCALARS:
            return self.kind
        if self.kind == "vector":
            return f"vector<{self.parts[0]}, {self.dimension}>"
        text = self.name or f"{self.kind}<{', '.join(map(str, self.parts))}>"
        return text if self.multi_cell else f"frozen<{text}>"

    def has_order(self):
        return self.kind != "duration" and all(part.has_order() for part in self.parts)

    def literal(self, rng, may_be_empty=True):
        if self.kind in SCALARS:
            if may_be_empty and self.kind not in _NEVER_EMPTY and rng.random() < 0.08:
                return "0x" if self.kind == "blob" else f"blobAs{self.kind}(0x)"
            return str(SCALARS[self.kind](rng))
        if self.kind == "vector":
            return f"[{', '.join(self.parts[0].literal(rng, False) for _ in range(self.dimension))}]"
        if self.kind in COLLECTIONS:
            size = rng.randrange(4) or int(not may_be_empty)
            return self.collection(self.entry(rng, self.element(rng)) for _ in range(size))
        fields = ["null" if rng.random() < 0.2 else part.literal(rng) for part in self.parts]
        if self.kind == "tuple":
            return f"({', '.join(fields)})"
        return "{" + ", ".join(f"f{i}: {field}" for i, field in enumerate(fields)) + "}"

    def element(self, rng):
        """Of a list or a set, or the key of a map."""
        # Cassandra spoils other empty elements of a bound list. That has a test of its own, in test_random.py.
        part = self.parts[0]
        return part.literal(rng, self.kind != "list" or part.kind in ("ascii", "blob", "text", *COLLECTIONS))

    def entry(self, rng, element):
        return f"{element}: {self.parts[1].literal(rng)}" if self.kind == "map" else element

    def collection(self, entries):
        text = ", ".join(entries)
        return f"[{text}]" if self.kind == "list" else f"{{{text}}}"


class Types:
    """Draws types. `definitions` has the statements that create the user types among them."""

    def __init__(self, rng, keyspace, vectors):
        self._rng, self._keyspace = rng, keyspace
        self._compounds = [*COLLECTIONS, "tuple", "user", *(["vector"] if vectors else [])]
        self._user_types = []
        self.definitions = []

    def frozen(self, depth=2, ordered=False):
        """With `ordered`, one that can be a key, or the element of a set."""
        while True:
            if depth > 0 and self._rng.random() < 0.4:
                drawn = self._compound(self._rng.choice(self._compounds), depth - 1)
            else:
                drawn = Type(self._rng.choice(list(SCALARS)))
            if drawn.has_order() or not ordered:
                return drawn

    def multi_cell(self):
        return self._compound(self._rng.choice([*COLLECTIONS, "user"]), 2, multi_cell=True)

    def _compound(self, kind, depth, multi_cell=False):
        if kind == "user":
            name, fields = self._user_type(depth)
            return Type(kind, fields, multi_cell, name)
        count = self._rng.randint(1, 3) if kind == "tuple" else 2 if kind == "map" else 1
        parts = tuple(self.frozen(depth, ordered=kind in ("set", "map") and i == 0) for i in range(count))
        return Type(kind, parts, multi_cell, dimension=self._rng.randint(1, 4) if kind == "vector" else 0)

    def _user_type(self, depth):
        # Changes to the schema are what a server is slowest at.
        if len(self._user_types) >= 2:
            return self._rng.choice(self._user_types)
        fields = tuple(self.frozen(depth) for _ in range(self._rng.randint(1, 4)))
        # Inside a vector, the Python driver takes a name whose hex has only digits for a number.
        name = f"kind{len(self._user_types)}"
        self._user_types.append((name, fields))
        listed = ", ".join(f"f{i} {field}" for i, field in enumerate(fields))
        self.definitions.append(f"CREATE TYPE {self._keyspace}.{name} ({listed})")
        return name, fields
