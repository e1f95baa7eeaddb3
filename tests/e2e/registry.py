"""The two calls of a schema registry that Confluent's serializer and skep make."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tools.servers.server import HOST


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        schemas = self.server.schemas
        schemas.append(json.loads(self.rfile.read(int(self.headers["content-length"])))["schema"])
        self.reply(200, {"id": len(schemas), "schema": schemas[-1]})

    def do_GET(self):
        found = re.fullmatch(r"/schemas/ids/(\d+)", self.path)
        number = int(found[1]) if found else None
        if self.server.is_down:
            self.reply(503, {})
        elif number is None or number >= 1 << 31:
            self.reply(404, {"error_code": 404})
        elif self.server.lagging_replies:
            self.server.lagging_replies -= 1
            self.reply(404, {"error_code": 40403})
        elif 0 < number <= len(self.server.schemas):
            self.reply(200, {"schema": self.server.schemas[number - 1]})
        else:
            self.reply(404, {"error_code": 40403})

    def reply(self, status, content):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server_address[1]}"
        self.schemas, self.is_down, self.lagging_replies = [], False, 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)
