"""`hf://` addresses, against a server on the loopback interface that speaks the Hub's protocol."""

import hashlib
import io
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pyarrow
import pytest
from pyarrow import parquet

MAIN, PULL = "a" * 40, "b" * 40
COMMITS = {"main": MAIN, "refs/pr/12": PULL}


def part(number):
    row = {"submission_id": number, "problem_name": "sort", "code": f"x = {number}\n"}
    parquet.write_table(pyarrow.Table.from_pylist([row]), file := io.BytesIO())
    return file.getvalue()


FILES = {
    MAIN: {"a[1].parquet": part(1), "b.parquet": part(2), "README.md": b"Rows"},
    PULL: {"data/license=GPL-3.0-only/0.parquet": part(3), "other.parquet": part(4)},
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = urlsplit(self.path).path.removeprefix("/api").removeprefix("/datasets/org/data/")
        kind, revision, *name = map(unquote, path.split("/", 2))
        commit = COMMITS.get(revision, revision)
        status, self.body = self.server.failures.pop(kind, 200 if commit in FILES else 404), b""
        if status == 200 and kind == "resolve":
            self.body = FILES[commit][name[0]]
        elif status == 200:
            files = FILES[commit].items()
            tree = [{"type": "file", "path": n, "size": len(b), "oid": "0"} for n, b in files]
            reply = tree if kind == "tree" else {"id": "org/data", "sha": commit}
            self.body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(self.body))
        self.send_header("ETag", f'"{hashlib.sha256(self.body).hexdigest()}"')
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.body)


@pytest.fixture
def fetch(home, tmp_path):
    def run(address, failures=(), **settings):
        server.failures = dict(failures)
        settings |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        settings |= {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_DISABLE_TELEMETRY": "1"}
        command = [sys.executable, "-m", "mirror", "--home", home, "import", "--no-analyze"]
        return subprocess.run(
            [*command, f"hf://datasets/org/data{address}"],
            env=settings | {"PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
        ).stderr

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield run
        server.shutdown()


def test_a_busy_hub_is_asked_again_and_its_commit_is_recorded(mirror, fetch):
    assert "2 rows: 2 added" in fetch("", {"revision": 429, "tree": 503})
    [copy] = mirror.show(2).copies
    assert (copy.location, copy.path, copy.commit) == ("hf://datasets/org/data", "b.parquet", MAIN)


def test_a_pull_request_is_read_with_its_partition(mirror, fetch):
    assert "1 row: 1 added" in fetch("@refs/pr/12/data")
    assert "2 rows: 1 added, 1 unchanged" in fetch("@refs%2Fpr%2F12")
    shown = mirror.show(3)
    assert (shown.license.declared, shown.copies[0].commit) == ("GPL-3.0-only", PULL)


def test_offline_a_cached_file_is_read_but_not_half_a_dataset(fetch):
    assert "1 row: 1 added" in fetch("/a[1].parquet")
    assert "1 row: 0 added, 1 unchanged" in fetch("/a[1].parquet", HF_HUB_OFFLINE="1")
    assert "Error: Cannot fetch" in fetch("", HF_HUB_OFFLINE="1")
