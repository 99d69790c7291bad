import signal
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner
from web.rows import AFTER_GONE, GONE, REPRODUCED, ROWS, SECRET

from mirror.cli import main


@pytest.fixture
def ask(site):
    def send(path, method="GET", **headers):
        with closing(HTTPConnection(urlsplit(site).netloc)) as connection:
            connection.request(method, path, headers=headers)
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read().decode()

    return send


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/", 200),
        ("/audit", 200),
        ("/evidence", 200),
        ("/search", 200),
        ("/search?_block_vars=1", 200),
        ("/static/site.css", 200),
        ("/implementations/5", 200),
        ("/implementations/1/diff", 200),
        ("/implementations/5/diff?against=1", 200),
        ("/boards/matmul_v2?start=9000", 200),
        ("/implementations/5/raw", 404),
        ("/implementations/999", 404),
        ("/implementations/%00%ff", 404),
        ("/implementations/1/diff?against=999", 404),
        ("/boards/none", 404),
        ("/boards/matmul_v2?ranking=1", 404),
        ("/nowhere", 404),
        ("/boards/matmul_v2?start=x", 400),
        ("/search?technique=tile-q", 400),
        ("/search?policy=/etc/passwd", 400),
    ],
)
def test_every_reply_has_its_status_and_the_policy(ask, path, status):
    got, headers, _ = ask(path)
    assert got == status
    assert headers["Content-Security-Policy"].startswith("default-src 'none';")
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_it_is_read_only(ask):
    assert ask("/", "HEAD")[::2] == (200, "")
    assert ask("/", "POST")[0] == ask("/api/v1/implementations/1", "DELETE")[0] == 405


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]", 200), ("example.org", 400), ("localhost.example.org:80", 400)],
)
def test_on_loopback_it_answers_under_no_other_name(ask, host, status):
    assert ask("/", Host=host)[0] == status


def test_the_raw_source_is_exact_and_plain(ask):
    _, headers, body = ask("/implementations/12/raw")
    assert body == next(row["code"] for row in ROWS if row["submission_id"] == 12)
    assert headers.get_content_type() == "text/plain"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        (f"/implementations/{GONE}", 410),
        (f"/implementations/{GONE}/raw", 410),
        (f"/implementations/{GONE}/diff", 410),
        (f"/implementations/{AFTER_GONE}/diff", 410),
        (f"/implementations/{REPRODUCED}/diff?against={GONE}", 410),
        (f"/implementations/{AFTER_GONE}", 200),
    ],
)
def test_a_source_that_was_taken_down_is_gone_from_every_page(ask, path, status):
    got, _, body = ask(path)
    assert got == status
    assert "taken down" in body
    assert SECRET not in body


def test_it_listens_on_loopback_and_stops_on_an_interrupt(serving, site_home):
    with serving(site_home) as (address, server):
        assert urlsplit(address).hostname == "127.0.0.1"
        with closing(HTTPConnection(urlsplit(address).netloc)) as connection:
            connection.request("GET", "/evidence")
            assert connection.getresponse().status == 200
        server.send_signal(signal.SIGINT)
        assert server.wait() == 130


def test_a_busy_port_and_a_missing_store_are_explained(site_home, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        busy, missing = (
            CliRunner().invoke(main, ["serve", "--home", str(home), "--port", port])
            for home in (site_home, tmp_path)
        )
    assert (busy.exit_code, missing.exit_code) == (2, 2)
    assert f"Port {port} is in use" in busy.stderr
    assert "There is no store" in missing.stderr


def test_other_commands_do_not_load_the_server():
    check = "import sys, mirror.cli; assert not {'starlette', 'uvicorn'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", check], check=True)
