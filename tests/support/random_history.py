"""Random writes and deletes, on few enough keys that they overlap."""

import time

from cassandra import InvalidRequest

from support.random_types import COLLECTIONS

_HOUR = 3600 * 10**6


def _equal(key):
    return " AND ".join(f"{column} = {value}" for column, value in key.items())


class History:
    """Draws statements for one table. Without `expiring_markers`, no INSERT has a TTL that is still running."""

    def __init__(self, rng, table, expiring_markers):
        self._rng, self._table, self._expiring_markers = rng, table, expiring_markers
        partitions = rng.choice([1, 4, 25]) if table.clustering else 120
        # The server takes no partition key of no bytes.
        compound = len(table.partition_key) > 1
        self._partitions = [
            {name: kind.literal(rng, compound) for name, kind in table.partition_key.items()} for _ in range(partitions)
        ]
        choices = round((200 / partitions) ** (1 / max(len(table.clustering), 1)))
        # Nor does it understand {} as a map in descending order.
        self._clustering = {
            name: [kind.literal(rng, kind.kind != "map" or name not in table.descending) for _ in range(choices)]
            for name, kind in table.clustering.items()
        }
        self._elements = {
            name: [kind.element(rng) for _ in range(5)]
            for name, kind in table.columns.items()
            if kind.multi_cell and kind.kind in COLLECTIONS
        }
        now = time.time_ns() // 1000
        self._epochs = rng.choice([[1], [now - _HOUR], [now], [-(10**6), 1, now - _HOUR, now + _HOUR, 1 << 62]])
        self._step = 0
        self._brief = False

    @property
    def reaches_the_future(self):
        return max(self._epochs) > time.time_ns() // 1000

    def play(self, database, count):
        """Runs that many statements. Returns the time from which nothing expires for the next hour."""
        brief_until = 0
        for step in range(count):
            self._step, self._brief = step, step < count // 4
            statement = self._statement()
            try:
                database.run(statement)
            except InvalidRequest as error:
                # Which indexes a list has is known only to the server.
                assert "out of bound" in str(error) or "list which is null" in str(error), f"{error}\n{statement}"
            except Exception as error:
                error.add_note(statement)
                raise
            if self._brief:
                brief_until = int(time.time()) + 1
        return brief_until

    def _statement(self):
        table = self._table
        weights = {self._insert: 30, self._delete_row: 3, self._delete_partition: len(self._partitions) ** 0.5 / 10}
        if table.clustering:
            weights[self._delete_range] = 1
        if table.regulars or table.statics:
            weights |= {self._update: 40, self._delete_cell: 8}
        return self._rng.choices(list(weights), list(weights.values()))[0]()

    def _timestamp(self):
        """Mostly rising, with ties and steps back."""
        return f"USING TIMESTAMP {self._rng.choice(self._epochs) + max(self._step + self._rng.randint(-20, 5), 0) // 3}"

    def _times(self, may_last=True):
        ttls = [0, 0, 0, *([1] if self._brief else [])]
        if may_last:
            ttls += [None, 86_400, self._rng.randrange(4000, 30_000_000)]
        ttl = self._rng.choice(ttls)
        return self._timestamp() + ("" if ttl is None else f" AND TTL {ttl}")

    def _key(self, clustering_columns=None):
        clustering = list(self._clustering.items())[:clustering_columns]
        return self._rng.choice(self._partitions) | {name: self._rng.choice(values) for name, values in clustering}

    def _some_columns(self, least):
        """Some columns outside the key, and a key for them."""
        table = self._table
        names = list(table.statics | table.regulars)
        count = self._rng.choice([least, 1, 2, len(names)])
        chosen = self._rng.sample(names, min(count, len(names)))
        only_statics = chosen and all(name in table.statics for name in chosen)
        return chosen, self._key(0 if only_statics else None)

    def _value(self, name):
        return "null" if self._rng.random() < 0.05 else self._table.columns[name].literal(self._rng)

    def _insert(self):
        names, key = self._some_columns(0)
        row = key | {name: self._value(name) for name in names}
        times = self._times(self._expiring_markers)
        return f"INSERT INTO {self._table} ({', '.join(row)}) VALUES ({', '.join(row.values())}) {times}"

    def _update(self):
        names, key = self._some_columns(1)
        return f"UPDATE {self._table} {self._times()} SET {', '.join(map(self._change, names))} WHERE {_equal(key)}"

    def _change(self, name):
        rng, kind = self._rng, self._table.columns[name]
        if not kind.multi_cell or rng.random() < 0.15:
            return f"{name} = {self._value(name)}"
        if kind.kind == "user":
            field = rng.randrange(len(kind.parts))
            return f"{name}.f{field} = {kind.parts[field].literal(rng)}"
        some = rng.choices(self._elements[name], k=rng.randint(1, 3))
        added = kind.collection(kind.entry(rng, element) for element in some)
        removed = f"[{some[0]}]" if kind.kind == "list" else f"{{{some[0]}}}"
        changes = [f"{name} = {name} + {added}"] * 3 + [f"{name} = {name} - {removed}"]
        if kind.kind == "list":
            changes += [f"{name} = {added} + {name}", f"{name}[0] = {some[0]}"]
        elif kind.kind == "map":
            changes.append(f"{name}[{some[0]}] = {kind.parts[1].literal(rng)}")
        return rng.choice(changes)

    def _delete(self, condition, what=""):
        return f"DELETE {what} FROM {self._table} {self._timestamp()} WHERE {condition}"

    def _delete_cell(self):
        names, key = self._some_columns(1)
        return self._delete(_equal(key), ", ".join(map(self._cell, names)))

    def _cell(self, name):
        rng, kind = self._rng, self._table.columns[name]
        if not kind.multi_cell or rng.random() < 0.3:
            return name
        if kind.kind == "user":
            return f"{name}.f{rng.randrange(len(kind.parts))}"
        return f"{name}[{rng.randrange(2) if kind.kind == 'list' else rng.choice(self._elements[name])}]"

    def _delete_row(self):
        return self._delete(_equal(self._key()))

    def _delete_partition(self):
        return self._delete(_equal(self._key(0)))

    def _delete_range(self):
        rng = self._rng
        depth = rng.randrange(len(self._clustering))
        name, values = list(self._clustering.items())[depth]
        signs = rng.choice([["<"], [">="], [">", "<="], [">=", "<"]])
        bounds = [f"{name} {sign} {rng.choice(values)}" for sign in signs]
        return self._delete(" AND ".join([_equal(self._key(depth)), *bounds]))
