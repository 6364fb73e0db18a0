import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kb.server import private


class Mirror(ThreadingHTTPServer):
    """A Maven repository on loopback. It cuts off the files in `cut` half way."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.cut = set()
        self.requests = []
        self.online = True


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.lstrip("/")
        self.server.requests.append(path)
        if not self.server.online:
            return
        if (content := self.server.files.get(path)) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if path in self.server.cut else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    with Mirror() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("KB_MAVEN_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def home(tmp_path):
    """A home that does not exist yet, with a space in its name."""
    root = tmp_path / "kb home"
    yield root
    private.stop(root)
