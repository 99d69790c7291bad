"""Stores that are empty or damaged, or that have had a source taken down."""

import json
import sqlite3
from contextlib import closing
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from web.rows import ROWS, UPSTREAM_FILE

from mirror import Mirror

pytestmark = pytest.mark.slow


def get(address):
    try:
        reply = urlopen(address)
    except HTTPError as error:
        reply = error
    with reply:
        return reply.status, reply.read().decode()


@pytest.fixture
def home(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def load(home, tmp_path):
    def import_rows(*rows):
        (path := tmp_path / "rows.jsonl").write_text(
            "".join(json.dumps(row) + "\n" for row in rows)
        )
        with Mirror(home) as mirror:
            mirror.import_files(path)

    return import_rows


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_upstream_file_does_not_bring_back_a_takedown(serving, home, load, tmp_path, ending):
    secret = "# withdrawn_marker\n"
    lines = UPSTREAM_FILE.splitlines(keepends=True)
    middle = next(n for n, line in enumerate(lines) if "tl.load" in line)
    gone = "".join([*lines[:middle], secret, *lines[middle:]])
    load(ROWS[0] | {"code": gone}, ROWS[2] | {"code": UPSTREAM_FILE})
    (project := tmp_path / "project").mkdir()
    (project / "histogram.py").write_text(gone, newline=ending)
    with Mirror(home) as mirror, serving(home) as (site, _):
        mirror.add_upstream(project)
        assert "The other code is from the project" in get(f"{site}/implementations/3")[1]
        mirror.take_down(1)
        status, page = get(f"{site}/implementations/3")
    assert status == 200 and "project:histogram.py" in page
    assert "withdrawn_marker" not in page and "The other code is from the project" not in page


def test_a_takedown_does_not_say_where_a_copy_is(serving, home, tmp_path):
    (folder := tmp_path / "still-here").mkdir()
    (folder / "kernel.py").write_text(UPSTREAM_FILE)
    with Mirror(home) as mirror:
        mirror.import_files(folder)
        [found] = mirror.submissions()
        with serving(home) as (site, _):
            assert "still-here" in get(f"{site}/implementations/{found.id}")[1]
            mirror.take_down(found.id)
            status, page = get(f"{site}/implementations/{found.id}")
    assert status == 410 and "still-here" not in page


def test_damage_is_a_failure_and_no_missing_page(serving, home, load):
    load(ROWS[0])
    for pack in home.glob("sources.git/objects/pack/*"):
        pack.unlink()
    with serving(home) as (site, _):
        for path in ("/implementations/1", "/implementations/1/raw"):
            status, page = get(site + path)
            assert status == 500 and "could not be read" in page and str(home) not in page
        assert get(f"{site}/implementations/2")[0] == 404
        with closing(sqlite3.connect(home / "mirror.db")) as db, db:
            db.execute("DROP TABLE revisions")
        status, problem = get(f"{site}/api/v1/implementations/1")
    assert status == json.loads(problem)["status"] == 500


def test_an_empty_store_has_every_page(serving, home, load):
    load(ROWS[0] | {"submission_id": "rejected"})
    with serving(home) as (site, _):
        assert "The store is empty" in get(site)[1]
        for path in ("/audit", "/search?sort=time&gpu=x&q=y", "/api/v1/implementations"):
            assert get(site + path)[0] == 200


def test_the_boards_verdict_is_on_its_pages(home, load, serving, flat, legacy):
    runs = (legacy(3), legacy(3, run_id=31, run_score=0.0003))
    load(flat(1, status="hacked"), flat(2, status="<b>held"), *runs)
    hacked = "kernelbot-matmul-v2-1"
    with serving(home) as (address, _):
        for path in (f"/implementations/{hacked}", "/search?board=matmul_v2"):
            assert "board: hacked" in get(address + path)[1]
        for path in ("/implementations/kernelbot-matmul-v2-2", "/search?board=matmul_v2"):
            assert "board: &lt;b&gt;held" in (page := get(address + path)[1])
            assert "<b>held" not in page
        assert "no ranking" in get(f"{address}/boards/matmul_v2")[1]
        assert "the slower of the two is ranked" in get(f"{address}/boards/amd-fp8-mm")[1]
        reply = json.loads(get(f"{address}/api/v1/implementations/{hacked}")[1])
    assert reply["trust"]["mirrorBoardVerdict"] == "disqualified"
    assert "'hacked'" in reply["bestResults"][0]["caveats"][0]
    (saved := home.with_name("reply.json")).write_text(json.dumps(reply))
    with Mirror(home.with_name("other")) as other:
        other.import_files(saved, analyze=False)
        assert other.show(hacked).board_verdict == "disqualified"
