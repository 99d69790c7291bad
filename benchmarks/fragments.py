"""How many planted fragments of an upstream are found, and how many clean sources are accused.

    python benchmarks/fragments.py SOURCES UPSTREAM

SOURCES is a folder of submissions, and UPSTREAM a folder or git repository. A fragment is 40 lines
in a row, at least 25 of them code, from a file drawn at random. A source is clean if it shares
fewer than three long lines with the upstream.
"""

import keyword
import random
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from mirror.analyzers.provenance.alignment import LexedCode
from mirror.analyzers.provenance.fragments import ProjectIndex, fingerprints
from mirror.analyzers.provenance.terms import is_code
from mirror.analyzers.provenance.tokens import C_KEYWORDS, tokenize
from mirror.db.projects import open_project

TRIALS, LINES, CODE_LINES, LONG_LINE = 200, 40, 25, 40
KEPT_WORDS = {word.encode() for word in (*keyword.kwlist, *C_KEYWORDS.split())}


def reformatted(text: bytes) -> bytes:
    """Other quotes, indents and line breaks."""
    lines = (line.strip().replace(b'"', b"'") for line in text.splitlines())
    return b"\n".join(
        line if re.search(rb"#|//|\*", line) else line.replace(b", ", b",\n\t") for line in lines
    )


def renamed(text: bytes) -> bytes:
    """Each name that the fragment assigns to, wherever it stands."""
    own = set(re.findall(rb"(?<![\w.])([A-Za-z_]\w*) (?:= |in )", text)) - KEPT_WORDS
    return re.sub(rb"\w+", lambda word: b"my_" + word[0][::-1] if word[0] in own else word[0], text)


FORMS: dict[str, Callable[[bytes], bytes]] = {
    "as written": bytes,
    "reformatted": reformatted,
    "renamed": renamed,
}


def long_lines(source: bytes) -> set[bytes]:
    lines = (b" ".join(line.split()) for line in source.splitlines())
    return {line for line in lines if len(line) >= LONG_LINE and line[:1].isalpha()}


def fragments(files: list[bytes], choose: random.Random) -> Iterator[bytes]:
    while True:
        file = choose.choice(files)
        lines, code = file.splitlines(keepends=True), set(tokenize(file).lines.tolist())
        start = choose.randrange(max(len(lines) - LINES, 1))
        if len(code & set(range(start + 1, start + LINES + 1))) >= CODE_LINES:
            yield b"".join(lines[start : start + LINES])


def main(sources: str, upstream: str) -> None:
    with open_project(upstream, None, is_code) as project:
        files = [content for _, content in project.files if content]
    index = ProjectIndex([fingerprints(file) for file in files], files.__getitem__)
    theirs = set().union(*map(long_lines, files))
    every = (path.read_bytes() for path in sorted(Path(sources).rglob("*.py")))
    clean = [source for source in every if len(long_lines(source) & theirs) < 3]
    choose = random.Random(2)
    hosts = choose.sample(clean, TRIALS)
    trials = list(zip(hosts, fragments(files, choose), strict=False))

    for name, form in FORMS.items():
        found = 0
        for host, fragment in trials:
            before, gap, after = host.partition(b"\n\n\n")
            first = (before + gap).count(b"\n") + 1
            last = first + (planted := form(fragment)).count(b"\n")
            matches = index.find(LexedCode(before + gap + planted + b"\n" + after))
            found += any(match.lines[0] <= last and match.lines[1] >= first for _, match in matches)
        print(f"{name}: {found} of {TRIALS} found")
    for name, group in (("hosts", hosts), ("sources", clean)):
        accused = sum(any(index.find(LexedCode(source))) for source in group)
        print(f"{accused} of {len(group):,} clean {name} matched")


if __name__ == "__main__":
    main(*sys.argv[1:])
