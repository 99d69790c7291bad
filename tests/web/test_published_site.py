"""A published site in the browser, from a folder and from under a path of a static host."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from web.rows import HOSTILE_TEXT, REPRODUCED, SECRET

from mirror import Mirror

pytestmark = pytest.mark.slow


@contextmanager
def static_host(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def host_root(site_home, tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    with Mirror(site_home) as mirror:
        mirror.publish(root / "team" / "audit", sources="all")
    return root


@pytest.fixture(params=["folder", "host"])
def visitor(request, chromium, host_root):
    """On the first page. Fails the test if anything is missing, or is sought outside the site."""
    with static_host(host_root) as host, chromium.new_context() as context:
        top = f"{host if request.param == 'host' else host_root.as_uri()}/team/audit/"
        page, problems = context.new_page(), []
        page.on("request", lambda sent: sent.url.startswith(top) or problems.append(sent.url))
        page.on("console", lambda message: problems.append(message.location["url"]))
        page.goto(f"{top}index.html")
        yield page
    # The browser asks the host for this by itself, when it shows plain text.
    assert set(problems) <= {f"{host}/favicon.ico"}


def test_from_the_first_page_to_the_evidence_and_the_source(visitor):
    visitor.get_by_role("link", name="matmul_v2", exact=True).click()
    table = visitor.locator("table").first
    assert table.locator("th").all_inner_texts() == [
        *("Entry", "Reported", "Rank", "Ours", "Our rank", "Outcome"),
        *("Signs of cheating", "Board's verdict", "Licence"),
    ]
    row = table.locator("tr", has_text=REPRODUCED)
    assert row.bounding_box()["y"] < visitor.viewport_size["height"]
    cells = [" ".join(text.split()) for text in row.locator("td").all_inner_texts()]
    assert (cells[1], cells[2], cells[4], cells[5]) == (
        "250.0 µs",
        "2 of 4",
        "1 of 1",
        "reproduced",
    )

    # Ours is the longer time, so its dot lies above the diagonal.
    plot, dot = (visitor.locator(name).first.bounding_box() for name in (".plot svg", "circle"))
    across = (dot["x"] + dot["width"] / 2 - plot["x"]) / plot["width"]
    up = 1 - (dot["y"] + dot["height"] / 2 - plot["y"]) / plot["height"]
    assert 0 < across < up < 1
    visitor.locator("circle").click()
    assert visitor.locator("h1").inner_text() == REPRODUCED
    assert "the judge's own clock agrees" in visitor.locator("#runs").inner_text()
    visitor.get_by_role("link", name="The exact source").click()
    assert "@triton.jit" in visitor.locator("pre").inner_text()


def test_hostile_text_stays_text_and_fits_a_phone(visitor):
    visitor.set_viewport_size({"width": 360, "height": 740})
    boards = visitor.locator("td.name a").evaluate_all("links => links.map(link => link.href)")
    pages = [visitor.url, *boards]
    for address in boards:
        visitor.goto(address)
        pages += visitor.locator("td.name a").evaluate_all(
            "all => all.slice(0, 2).map(a => a.href)"
        )
    shown = ""
    for address in pages:
        visitor.goto(address)
        assert visitor.locator("script, img").count() == 0
        assert visitor.evaluate("document.documentElement.scrollWidth") <= 360, address
        assert visitor.evaluate(
            "[...document.querySelectorAll('.scroll')].every(one => one.scrollWidth <= 360)"
        )
        shown += visitor.locator("body").inner_text()
    assert HOSTILE_TEXT[:40] in shown and SECRET not in shown
