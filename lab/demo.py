"""Starts two clusters, fills one, copies and verifies it, checks the result with the Python driver, and stops them."""

import subprocess
import sys
from tempfile import TemporaryDirectory

from lab import install, shop
from lab.cassandra import Node, connected, running


def _rows(node: Node, table: str) -> list[object]:
    with connected(node.address) as session:
        return list(session.execute(f"SELECT JSON * FROM {shop.KEYSPACE}.{table}"))


def main() -> int:
    old, new = Node("127.0.2.1"), Node("127.0.2.2")
    print("Starting two Cassandra clusters", flush=True)
    with running(old, new), TemporaryDirectory() as folder:
        print(f"Filling the keyspace {shop.KEYSPACE} on the first", flush=True)
        shop.create_on(old)
        arguments = ["copy", f"{old.url}/{shop.KEYSPACE}", new.url, "--verify"]
        print(f"\n$ cqlferry {' '.join(arguments)}", flush=True)
        if code := subprocess.run([install.PROGRAM, *arguments], cwd=folder, check=False).returncode:
            return code
        different = [table for table in shop.TABLES if _rows(old, table) != _rows(new, table)]
        print(f"\nThe Python driver finds {f'differences in {different}' if different else 'the same rows on both'}.")
        print("Stopping the clusters. To try things by hand: ./dev servers start")
        return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
