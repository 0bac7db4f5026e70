"""Two clusters for trying things by hand. The first has the demo's keyspace; stopping removes both."""

import argparse

from lab import shop
from lab.cassandra import RELEASES, Node, start_all


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev servers", description=__doc__)
    parser.add_argument("action", choices=("start", "stop"))
    parser.add_argument("--target", choices=RELEASES, default="5.0", help="the second one's Cassandra (%(default)s)")
    options = parser.parse_args()
    old, new = Node("127.0.1.1"), Node("127.0.1.2", options.target)
    if options.action == "stop" or not (old.pid and new.pid):
        old.remove()
        new.remove()
        if options.action == "stop":
            return
        start_all([old, new])
        shop.create_on(old)
    print(f"Two clusters are running. Try:\n\n  build/cqlferry plan {old.url}/{shop.KEYSPACE} {new.url}\n")


if __name__ == "__main__":
    main()
