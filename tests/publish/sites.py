"""Reads a published site as its visitors do."""

import csv
import json
from base64 import b64decode
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.links, self.anchors, self.tags, self.text = [], set(), set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.add(tag)
        self.anchors.add(given.get("id"))
        self.links += (given[name] for name in ("href", "src") if name in given)

    def handle_data(self, data):
        self.text += data


def files(site):
    paths = (path for path in site.rglob("*") if path.is_file())
    return {path.relative_to(site).as_posix(): path.read_bytes() for path in paths}


def crawl(site):
    """The files that can be reached from the first page. Every link and anchor must resolve."""
    site = site.resolve()
    pages, reached, waiting = {}, set(), [(site / "index.html", "")]
    while waiting:
        path, anchor = waiting.pop()
        assert path.is_relative_to(site) and path.is_file(), path
        reached.add(path.relative_to(site).as_posix())
        if path.suffix == ".html" and path not in pages:
            pages[path] = Page(path)
            for link in map(urlsplit, pages[path].links):
                assert not (link.scheme or link.netloc or link.path.startswith("/")), link
                target = (path.parent / unquote(link.path)).resolve() if link.path else path
                waiting.append((target, link.fragment))
        assert not anchor or anchor in pages[path].anchors, (path, anchor)
    return reached


def everything(site):
    """All the text that it gives away, with that in its receipts."""
    found = files(site)
    lines = (line for name in found if name.endswith(".jsonl") for line in found[name].splitlines())
    payloads = [b64decode(json.loads(line)["payload"]) for line in lines]
    return b"\n".join((*map(str.encode, found), *found.values(), *payloads)).decode()


def records(site, folder="boards/matmul_v2"):
    with (site / folder / "audit.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def columns(site, *names, folder="boards/matmul_v2"):
    """For each row, the number that ends its id, and then these cells."""
    return [
        (int(row["id"].rpartition("-")[2]), *(row[name] for name in names))
        for row in records(site, folder)
    ]
