import re
import shlex
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Ids, paths, reason codes, techniques and verdicts. The sentences around them may be reworded.
STABLE_WORDS = re.compile(
    r"examples-[\w-]+|build/\S+|[A-Z]+_[A-Z_]+|tile-\w(?:=\d+)?|\d+ added"
    r"|\b(?:reported|checked|concluded|conflict|review|allowed|derived)\b"
)


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """Each heading's anchor, as GitHub spells it."""
    titles = (text.content for start, text in pairwise(parse(page)) if start.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def relative_links(page):
    inline = (child for token in parse(page) for child in token.children or ())
    addresses = (token.attrs.get("href") or token.attrs.get("src") for token in inline)
    return [link for link in map(urlsplit, filter(None, addresses)) if not link.scheme]


def resolves(page, link):
    target = page.parent / link.path if link.path else page
    return target.exists() and (not link.fragment or link.fragment in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    assert [link.geturl() for link in relative_links(page) if not resolves(page, link)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.path for link in relative_links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


def test_the_three_jobs_of_the_readme_work(cli, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    first_screen = PAGES[0].read_text(encoding="utf-8").partition("\n## ")[0]
    for command, comment in re.findall(r"(?m)^\$ mirror ([^#\n]*)(.*)", first_screen):
        result = cli(*shlex.split(command))
        assert result.exit_code == ("exits with 1" in comment), (command, result.output)
    assert (tmp_path / "build/site/boards/matmul_v2/receipts.jsonl").read_text().count("\n") == 2
    assert (tmp_path / "build/matmul/NOTICE").is_file()


def test_the_walkthrough_does_what_it_shows(cli, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    # The page shows a machine with no GPU.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    tokens = parse(ROOT / "docs" / "walkthrough.md")
    for block in (token.content for token in tokens if token.info == "console"):
        command, shown = block.split("\n", 1)
        result = cli(*shlex.split(command.removeprefix("$ mirror "), comments=True))
        exit_code = int(command.partition("# exits with ")[2] or 0)
        assert result.exit_code == exit_code, (command, result.output)
        words = set(STABLE_WORDS.findall(shown))
        assert words, command
        assert words <= set(STABLE_WORDS.findall(result.output)), (command, result.output)

    vendored = tmp_path / "build" / "walkthrough" / "matmul" / "submission.py"
    assert vendored.read_bytes() == (ROOT / "examples" / "kernels" / "matmul.py").read_bytes()
