"""Scans a table on several nodes at once and throws the pages away: the least that comparing them can cost.

Run as a script, so that it imports nothing slow. Arguments: the partition key, the SELECT, and the nodes.
"""

import socket
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

_RANGES = 4  # of each node, read at once
_PAGE_ROWS = 5000
_STARTUP, _QUERY, _ERROR = 1, 7, 0
_SKIP_METADATA, _PAGE_SIZE, _PAGING_STATE = 2, 4, 8
_HAS_MORE_PAGES = 2


def _call(connection: socket.socket, opcode: int, body: bytes) -> bytes:
    connection.sendall(struct.pack(">BBhBi", 4, 0, 0, opcode, len(body)) + body)
    header = connection.recv(9, socket.MSG_WAITALL)
    size = int.from_bytes(header[5:])
    reply = connection.recv(size, socket.MSG_WAITALL) if size else b""
    if header[4] == _ERROR:
        raise RuntimeError(reply[6:].decode(errors="replace"))
    return reply


def _scan(address: str, query: str) -> int:
    with socket.create_connection((address, 9042)) as connection:
        _call(connection, _STARTUP, b"\0\1\0\x0bCQL_VERSION\0\x053.0.0")
        rows, state = 0, b""
        while True:
            flags = _SKIP_METADATA | _PAGE_SIZE | (_PAGING_STATE if state else 0)
            parameters = struct.pack(">hBi", 1, flags, _PAGE_ROWS) + state
            reply = _call(connection, _QUERY, len(query).to_bytes(4) + query.encode() + parameters)
            has_more = reply[7] & _HAS_MORE_PAGES
            state = reply[12 : 16 + int.from_bytes(reply[12:16])] if has_more else b""
            rows += int.from_bytes(reply[12 + len(state) : 16 + len(state)])
            if not has_more:
                return rows


def main() -> None:
    key, select, *addresses = sys.argv[1:]
    bounds = [-(2**63) + (2**64 - 1) * part // _RANGES for part in range(_RANGES + 1)]
    queries = [f"{select} WHERE token({key}) > {low} AND token({key}) <= {high}" for low, high in pairwise(bounds)]
    with ThreadPoolExecutor(len(addresses) * _RANGES) as pool:
        scans = [pool.submit(_scan, address, query) for address in addresses for query in queries]
        print(sum(scan.result() for scan in scans))


if __name__ == "__main__":
    main()
