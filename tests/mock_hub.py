"""A local stand-in for the Hugging Face hub, and a private folder for what comes from it."""

import json
import re
import threading
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from huggingface_hub import constants, hf_api

NAME = "someone/model"
COMMIT = "a" * 40


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub = self.server.hub
        path = self.path.partition("?")[0]
        hub.requests.append(path)
        api = re.fullmatch(rf"/api/models/{NAME}(?:/revision/(\w+))?", path)
        file = re.fullmatch(rf"/{NAME}/resolve/(\w+)/(.+)", path)
        if hub.status:
            self._send(hub.status)
        elif api and api[1] in (None, hub.commit, *hub.older):
            siblings = [_sibling(name, data) for name, data in hub.files.items()]
            info = {"id": NAME, "sha": api[1] or hub.commit, "siblings": siblings}
            self._send(200, json.dumps(info).encode())
        elif file and file[1] in ("main", hub.commit, *hub.older) and file[2] in hub.files:
            self._file(hub, file[2])
        else:
            self._send(404)

    do_HEAD = do_GET

    def _file(self, hub, name):
        start = int(re.sub(r"\D", "", self.headers["Range"] or "0")) * hub.ranges
        data = hub.served.get(name, hub.files[name])[start:]
        cut = hub.cut.get(name) if self.command == "GET" else None
        if self.command == "GET":
            hub.sent.append((name, len(data[:cut])))
        if cut:
            hub.status = 403  # and so the client's own second try fails at once
        self._send(206 if start else 200, data, cut)

    def _send(self, status, data=b"", cut=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", f'"{sha256(data).hexdigest()}"')
        self.send_header("X-Repo-Commit", self.server.hub.commit)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data[:cut])


def _sibling(name, data):
    large = {"size": len(data), "sha256": sha256(data).hexdigest(), "pointerSize": 134}
    return {"rfilename": name, "size": len(data), "lfs": large if len(data) > 999 else None}


@contextmanager
def mock_hub(home, monkeypatch):
    """`cut` ends a file's transfer early, `served` replaces its bytes, and `status` refuses all."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        hub = server.hub = SimpleNamespace(
            files={}, served={}, cut={}, status=0, ranges=True, commit=COMMIT, older=[]
        )
        hub.requests, hub.sent = [], []
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_ASSETS_CACHE": str(home / "assets"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "DOWNLOAD_CHUNK_SIZE": 1000,
            "HF_HUB_ETAG_TIMEOUT": 30,
        }.items():
            monkeypatch.setattr(constants, name, value)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
