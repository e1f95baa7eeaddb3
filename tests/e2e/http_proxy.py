"""Stands between skep and HDFS or S3, to record requests, and to lose, hold or answer them.

An action is a function of a request and of `forward`, which gives the server's reply to it. The
action returns the reply for skep, or None to close the connection without one.
"""

import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

from tools.processes import wait_until
from tools.servers.server import HOST

FRAMING = {"connection", "content-length", "transfer-encoding"}


@dataclass
class Request:
    method: str
    target: str
    headers: dict  # Names in lower case.
    body: bytes = field(repr=False)
    status: int | None = None  # The server's, if it was asked.

    @property
    def path(self):
        return unquote(self.target.partition("?")[0])

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def let_through(request, forward):
    return forward(request)


def lose_request(request, forward):
    return None


def lose_reply(request, forward):
    forward(request)


def answer(reply):
    return lambda request, forward: reply


def only(matches, action):
    return lambda request, forward: (action if matches(request) else let_through)(request, forward)


class Strike:
    """Takes `action` on the nth request that matches, and `then` on all requests after it."""

    def __init__(self, matches, action, nth=1, then=let_through):
        self.struck = False
        self._matches, self._action, self._left, self._then = matches, action, nth, then
        self._lock = threading.Lock()

    def __call__(self, request, forward):
        with self._lock:
            action = self._then if self.struck else let_through
            if not self.struck and self._matches(request):
                self._left -= 1
                if self._left == 0:
                    self.struck, action = True, self._action
        return action(request, forward)


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # A killed client leaves half a request, and a killed server half a reply.
        with self.server.connected(), suppress(OSError, EOFError, HTTPException):
            super().handle()

    def relay(self):
        proxy = self.server
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, self.read_body())
        proxy.requests.append(request)
        reply = proxy.action(request, proxy.forward)
        if reply is None:
            self.close_connection = True
            return
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            if name not in FRAMING:
                self.send_header(name, value)
        is_head = self.command == "HEAD"
        length = reply.headers.get("content-length", 0) if is_head else len(reply.body)
        self.send_header("content-length", length)
        self.end_headers()
        self.wfile.write(b"" if is_head else reply.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def read_body(self):
        if "transfer-encoding" not in self.headers:
            return self.read_exactly(int(self.headers.get("content-length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            line = self.rfile.readline()
            if not line:
                raise EOFError
            chunks.append(self.read_exactly(int(line, 16) + 2)[:-2])
        return b"".join(chunks)

    def read_exactly(self, size):
        data = self.rfile.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def log_message(self, *_):
        pass


class HttpProxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port_of, redirected_port=None):
        """`port_of(request)` picks the server. Redirects to `redirected_port` come here instead."""
        super().__init__((HOST, 0), Relay)
        self.address = f"{HOST}:{self.server_address[1]}"
        self.requests = []
        self.action = let_through
        self._connections = 0
        self._port_of, self._redirected_port = port_of, redirected_port
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @contextmanager
    def acting(self, action):
        """Yields the requests of the block. At its end none of them can still take effect."""
        first, connections, seen = len(self.requests), self._connections, []
        self.action = action
        try:
            yield seen
            wait_until(lambda: self._connections <= connections, "skep's requests to end")
        finally:
            self.action = let_through
        seen += self.requests[first:]

    def recording(self):
        return self.acting(let_through)

    @contextmanager
    def connected(self):
        with self._lock:
            self._connections += 1
        try:
            yield
        finally:
            with self._lock:
                self._connections -= 1

    def forward(self, request):
        with closing(HTTPConnection(HOST, self._port_of(request), timeout=60)) as server:
            chunked = "transfer-encoding" in request.headers
            server.request(
                request.method,
                request.target,
                request.body or (b"" if chunked else None),
                request.headers,
                encode_chunked=chunked,
            )
            response = server.getresponse()
            headers = {name.lower(): value for name, value in response.getheaders()}
            reply = Reply(response.status, response.read(), headers)
        request.status = reply.status
        if self._redirected_port:
            far, near = f"//{HOST}:{self._redirected_port}/", f"//{self.address}/"
            if "location" in headers:
                headers["location"] = headers["location"].replace(far, near)
            if reply.body.startswith(b'{"Location"'):
                reply.body = reply.body.replace(far.encode(), near.encode())
        return reply

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)
