"""A webhook on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response_only(self.server.status)
        self.end_headers()


@contextmanager
def webhook():
    """A server whose `bodies` are what it was sent, and which answers with its `status`."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.bodies, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
