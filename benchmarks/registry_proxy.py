"""Runs a command behind a loopback proxy that lets it reach package registries and no other host.

    python -m benchmarks.registry_proxy COMMAND...

Real projects' CI steps reach for many hosts. As root on Linux the command also gets a network of
its own that holds only the proxy, so that a program which ignores proxy settings reaches nothing.
"""

import ctypes
import os
import selectors
import socket
import socketserver
import subprocess
import sys
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from http.client import HTTPException, parse_headers
from threading import Lock, Thread
from urllib.parse import urlsplit

from stitch_action.sandbox.indexes import install_settings

REGISTRIES = {
    *("pypi.org", "files.pythonhosted.org", "registry.npmjs.org", "conda.anaconda.org"),
    *("proxy.golang.org", "sum.golang.org", "index.crates.io", "static.crates.io"),
    *("repo.maven.apache.org", "repo1.maven.org"),
}
_NEW_NETWORK = 0x40000000
# Once for each host: a resolver drops some of the hundreds of look-ups that npm starts at once.
_address_of, _LOOKING_UP = cache(socket.gethostbyname), Lock()


class RegistryProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 4096  # a package manager opens hundreds of connections at once

    def __init__(self, allowed: set[str]) -> None:
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.allowed = allowed
        self.refused: list[str] = []
        self.is_only_way = False  # out of this network, even for a program with no proxy settings

    @property
    def variables(self) -> dict[str, str]:
        url = f"http://127.0.0.1:{self.server_address[1]}"
        names = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "localhost,127.0.0.1,::1"}
        return names | {name.lower(): value for name, value in names.items()}


class _Tunnel(socketserver.StreamRequestHandler):
    server: RegistryProxy
    rbufsize = 0

    def handle(self) -> None:
        with suppress(OSError, ValueError, HTTPException):
            method, target, _ = self.rfile.readline().decode().split()
            headers = parse_headers(self.rfile)
            address = urlsplit(target if "//" in target else f"//{target}")
            if method != "CONNECT" or address.hostname not in self.server.allowed:
                # uv asks for a Python first, and can do without.
                if not headers.get("User-Agent", "").startswith("uv/"):
                    self.server.refused.append(address.hostname or target)
                self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
                return
            with _LOOKING_UP:
                found = _address_of(address.hostname)
            with socket.create_connection((found, address.port)) as registry:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                _relay(self.connection, registry)


class _PortForward(socketserver.ThreadingTCPServer):
    """Leads from a loopback port of the private network to the same port of the machine's."""

    daemon_threads = True

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), socketserver.BaseRequestHandler)

    def finish_request(self, request: socket.socket, client_address: object) -> None:
        with suppress(OSError), socket.create_connection(self.server_address) as server:
            _relay(request, server)


def _relay(one: socket.socket, other: socket.socket) -> None:
    with selectors.DefaultSelector() as selector:
        selector.register(one, selectors.EVENT_READ, other)
        selector.register(other, selectors.EVENT_READ, one)
        while True:
            for ready, _ in selector.select():
                if not (data := ready.fileobj.recv(1 << 16)):
                    return
                ready.data.sendall(data)


def configured_registries() -> set[str]:
    urls = (url for value in install_settings().values() for url in value.replace(",", " ").split())
    return REGISTRIES | {urlsplit(url).hostname for url in urls if url.startswith("https://")}


@contextmanager
def behind_proxy(
    allowed: set[str] | None = None, ports: Collection[int] = ()
) -> Iterator[RegistryProxy]:
    """Sets the proxy variables, and moves this thread to its own network for good. The machine's
    loopback `ports` stay in reach."""
    allowed = configured_registries() if allowed is None else allowed
    with ThreadPoolExecutor(1) as outside, ExitStack() as running:
        outside.submit(bool).result()  # a network is per thread, and this one keeps the machine's
        is_apart = sys.platform == "linux" and ctypes.CDLL(None).unshare(_NEW_NETWORK) == 0
        if is_apart:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        else:
            print("Programs that ignore proxy settings can still reach any host.", file=sys.stderr)
            ports = ()
        proxy = RegistryProxy(allowed)
        proxy.is_only_way = is_apart
        for server in (proxy, *map(_PortForward, ports)):
            running.enter_context(server)
            outside.submit(Thread(target=server.serve_forever).start).result()
            running.callback(server.shutdown)
        os.environ.update(proxy.variables)
        yield proxy


if __name__ == "__main__":
    with behind_proxy() as running:
        code = subprocess.run(sys.argv[1:], check=False).returncode
    if running.refused:
        print(f"Refused: {', '.join(sorted(set(running.refused)))}", file=sys.stderr)
    sys.exit(code)
