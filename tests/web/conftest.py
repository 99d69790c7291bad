"""A small store, the real server on loopback, and headless Chromium."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from web.rows import FASTEST, GONE, REPRODUCED, ROWS, SLOW, add_upstream, import_rows

from mirror import Mirror
from mirror.db.store import Store
from mirror.kernels.problems.boards import VERSIONS
from mirror.values.runs import CaseTiming, Result, Run
from mirror.values.timing import TimingProfile

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
RUN = Run(
    result=Result.RIGHT,
    reason="the outputs were right",
    started=datetime(2026, 8, 1, tzinfo=UTC),
    content_digest=None,
    board="matmul_v2",
    problem_version=VERSIONS["matmul_v2"],
    device="NVIDIA H100 80GB HBM3",
    sandbox="bubblewrap",
    versions={"torch": "2.11.0"},
    profile=TimingProfile.EVENTS_FLUSHED,
    seconds=0.00026,
    timings=(
        CaseTiming("m: 64", 0.00026, (0.00025, 0.009, 0.00027), stalls=(1,), judge_seconds=0.00026),
    ),
    confirmed=True,
)


@pytest.fixture(scope="session")
def site_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with Mirror(folder / "store") as mirror:
        import_rows(mirror, folder, ROWS)
        add_upstream(mirror, folder)
        holder = "Ada <ada@example.org>"
        mirror.curate(SLOW, "MIT", reviewer="<u>reviewer</u>", grounds="a letter", copyright=holder)
        mirror.take_down(GONE, reason="<i>asked</i> by its author")
    with Store.writing(folder / "store") as store:
        store.add_run(REPRODUCED, RUN)
        store.add_run(FASTEST, replace(RUN, problem_version="0"))
        untimed = replace(RUN, seconds=None, timings=())
        store.add_run(SLOW, replace(untimed, result=Result.WRONG, reason="an answer was wrong"))
        store.add_run(SLOW, replace(untimed, device="cpu"))
    return folder / "store"


@pytest.fixture(scope="session")
def serving():
    """Runs `mirror serve` on a free port, and gives its address and its process."""

    @contextmanager
    def serve(home):
        command = [sys.executable, "-m", "mirror", "serve", "--home", home, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip().removesuffix("/")
                assert address, "the server did not start"
                yield address, server
            finally:
                server.terminate()

    return serve


@pytest.fixture(scope="session")
def site(serving, site_home):
    with serving(site_home) as (address, _):
        yield address


def find_chromium():
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return next(filter(None, found), None)


# Playwright keeps an event loop running in this thread, so it must not outlive its module.
@pytest.fixture(scope="module")
def chromium():
    if not (executable := find_chromium()):
        stop = pytest.fail if os.environ.get("MIRROR_TEST_BROWSER") else pytest.skip
        stop("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET_CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium, site):
    """Fails the test if a page asks another origin for anything, or breaks its own policy."""
    with chromium.new_context(base_url=site) as context:
        page, requests, messages = context.new_page(), [], []
        page.set_default_timeout(15_000)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        yield page
    assert [url for url in requests if not url.startswith(f"{site}/")] == []
    assert [text for text in messages if "Content Security Policy" in text] == []
