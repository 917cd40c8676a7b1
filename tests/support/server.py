"""A small HTTP server on loopback, for the stand-ins of a model and a collector."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict  # names in lower case
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Response:
    status: int
    body: object = b""  # bytes, or data to send as JSON
    headers: dict = field(default_factory=dict)


HANG_UP = Response(0)


class Server:
    """A context manager. Subclasses give `respond`; `tls` is a server's SSLContext."""

    def __init__(self, tls=None):
        self.received = []
        self._tls = tls

    def respond(self, request):
        raise NotImplementedError

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        if self._tls:
            self._http.socket = self._tls.wrap_socket(self._http.socket, server_side=True)
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        self.origin = f"http{'s' if self._tls else ''}://127.0.0.1:{self._http.server_port}"
        return self

    def __exit__(self, *exception):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        content = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, content)
        self.server.owner.received.append(request)
        response = self.server.owner.respond(request)
        if response is HANG_UP:
            return
        body = response.body
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        with suppress(OSError):  # the client may have stopped listening
            self.send_response(response.status)
            for name, value in (usual | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_HEAD = do_POST = do_PATCH = do_GET  # noqa: N815

    def log_message(self, *args):
        pass
