"""A caller's web server, on loopback, that keeps the webhooks it gets."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.servers import LOOPBACK


@contextmanager
def receiving(statuses=(), location=""):
    """Answers with `statuses` in turn, and then with 204. Gives its `origin` and the `deliveries` so far."""
    deliveries, statuses = [], iter(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            deliveries.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            self.send_response(next(statuses, 204))
            self.send_header("location", location)
            self.end_headers()

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield SimpleNamespace(origin=f"http://{LOOPBACK}:{server.server_port}", deliveries=deliveries)
        finally:
            server.shutdown()
