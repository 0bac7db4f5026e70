"""A small online shop, with the things that make a copy hard: collections, statics, TTLs, counters and write times."""

import random
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from cassandra.cluster import Session
from cassandra.concurrent import execute_concurrent_with_args
from cassandra.util import uuid_from_time

from lab.cassandra import Node, connected

KEYSPACE = "shop"
TABLES = ("customers", "orders", "products", "sessions", "views")

_SCHEMA = (
    f"CREATE KEYSPACE {KEYSPACE} WITH replication = {{'class': 'NetworkTopologyStrategy', 'datacenter1': 1}}",
    f"USE {KEYSPACE}",
    "CREATE TYPE address (street text, city text, postcode text)",
    "CREATE TYPE line (sku text, quantity int, price decimal)",
    "CREATE TABLE customers (id uuid PRIMARY KEY, email text, joined timestamp, tags set<text>, "
    "addresses map<text, frozen<address>>)",
    "CREATE INDEX customers_by_email ON customers (email)",
    "CREATE TABLE orders (customer uuid, placed timeuuid, tier text STATIC, state text, total decimal, "
    "lines list<frozen<line>>, PRIMARY KEY (customer, placed)) WITH CLUSTERING ORDER BY (placed DESC)",
    "CREATE TABLE products (sku text PRIMARY KEY, price decimal, thumbnail blob, embedding vector<float, 4>)",
    "CREATE TABLE sessions (id uuid PRIMARY KEY, customer uuid, address inet) WITH default_time_to_live = 86400",
    "CREATE TABLE views (sku text PRIMARY KEY, total counter)",
)


def create_on(node: Node) -> None:
    with connected(node.address) as session:
        _fill(session, customer_count=10_000)


def _fill(session: Session, customer_count: int) -> None:
    rng = random.Random(1)
    now = datetime.now(UTC)

    def write(statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        execute_concurrent_with_args(session, session.prepare(statement), rows, concurrency=100)

    def new_id() -> uuid.UUID:
        return uuid.UUID(int=rng.getrandbits(128), version=4)

    def past() -> datetime:
        return now - timedelta(days=rng.uniform(1, 900))

    for statement in _SCHEMA:
        session.execute(statement)
    prices = {f"SKU-{n:05}": Decimal(rng.randrange(100, 20_000)).scaleb(-2) for n in range(customer_count // 5)}
    skus = list(prices)
    customers = [new_id() for _ in range(customer_count)]
    orders = [(rng.choice(customers), past()) for _ in range(5 * customer_count)]

    def order(customer: uuid.UUID, placed: datetime) -> tuple[object, ...]:
        lines = [(sku, rng.randint(1, 3), prices[sku]) for sku in rng.choices(skus, k=rng.randint(1, 4))]
        total = sum(quantity * price for _, quantity, price in lines)
        return customer, uuid_from_time(placed, 1, 1), total, lines, int(placed.timestamp() * 1e6)

    write(
        "INSERT INTO products (sku, price, thumbnail, embedding) VALUES (?, ?, ?, ?)",
        ((sku, price, rng.randbytes(500), [rng.random() for _ in range(4)]) for sku, price in prices.items()),
    )
    write(
        "INSERT INTO customers (id, email, joined, addresses) VALUES (?, ?, ?, ?)",
        (
            (c, f"customer{n}@example.com", past(), {"home": (f"{n} High Street", "Springfield", f"{n:05}")})
            for n, c in enumerate(customers)
        ),
    )
    write("UPDATE views SET total = total + ? WHERE sku = ?", ((rng.randrange(10_000), sku) for sku in skus))
    write("UPDATE customers USING TTL 604800 SET tags = tags + {'trial'} WHERE id = ?", ((c,) for c in customers[::7]))
    write(
        "INSERT INTO orders (customer, placed, state, total, lines) VALUES (?, ?, 'paid', ?, ?) USING TIMESTAMP ?",
        (order(*placed) for placed in orders),
    )
    write(
        "UPDATE orders SET state = 'shipped', tier = 'gold' WHERE customer = ? AND placed = ?",
        ((customer, uuid_from_time(placed, 1, 1)) for customer, placed in orders[::9]),
    )
    write(
        "INSERT INTO sessions (id, customer, address) VALUES (?, ?, ?)",
        ((new_id(), rng.choice(customers), f"192.0.2.{rng.randrange(256)}") for _ in range(2 * customer_count)),
    )
