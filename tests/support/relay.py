"""A relay between cqlferry and one real node, which can spoil chosen requests. It follows protocol 4."""

import contextlib
import socket
import struct
import threading

BATCH = 0x0D
EXECUTE = 0x0A
WRITE_TIMEOUT = struct.pack(">iH4sHiiH6s", 0x1100, 4, b"slow", 6, 0, 1, 6, b"SIMPLE")
OVERLOADED = struct.pack(">iH4s", 0x1001, 4, b"busy")
READ_TIMEOUT = struct.pack(">iH4sHiib", 0x1200, 4, b"slow", 6, 0, 1, 0)


def _envelopes(connection):
    with contextlib.suppress(OSError), connection.makefile("rb") as stream:
        while len(header := stream.read(9)) == 9:
            yield header + stream.read(int.from_bytes(header[5:]))


class Request:
    def __init__(self, envelope, client, server, lock):
        self._envelope, self._client, self._server, self._lock = envelope, client, server, lock
        self.opcode = envelope[4]
        self.body = envelope[9:]

    def replace(self, old, new):
        """The two have the same length."""
        self._envelope = self._envelope.replace(old, new)

    def forward(self):
        with self._lock["server"], contextlib.suppress(OSError):
            self._server.sendall(self._envelope)

    def apply_unseen(self, after=0.0):
        """Sends it to the server, now or later, on a stream whose replies are thrown away."""
        self._envelope = self._envelope[:2] + b"\x7f\xff" + self._envelope[4:]
        threading.Timer(after, self.forward).start()

    def refuse(self, error):
        with self._lock["client"], contextlib.suppress(OSError):
            self._client.sendall(b"\x84\x00" + self._envelope[2:4] + b"\x00" + len(error).to_bytes(4) + error)

    def cut(self):
        with contextlib.suppress(OSError):
            self._client.shutdown(socket.SHUT_RDWR)


class Relay:
    """`handle(request)` decides what becomes of each request."""

    def __init__(self, address, handle):
        self._address, self._handle = address, handle
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.url = f"cql://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for connection in self._sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection((self._address, 9042))
                self._sockets += [client, server]
                lock = {"client": threading.Lock(), "server": threading.Lock()}
                for connection, pump in ((client, self._requests), (server, self._replies)):
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=pump, args=(client, server, lock), daemon=True).start()

    def _requests(self, client, server, lock):
        for envelope in _envelopes(client):
            self._handle(Request(envelope, client, server, lock))

    @staticmethod
    def _replies(client, server, lock):
        for envelope in _envelopes(server):
            if envelope[2:4] != b"\x7f\xff":
                with lock["client"], contextlib.suppress(OSError):
                    client.sendall(envelope)
