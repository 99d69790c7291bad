"""What a Python source defines and how it takes its inputs, read without a parser.

The command's own process reads hostile bytes here, so every pattern takes linear time.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

_STRING_OR_COMMENT = re.compile(
    rb"#[^\n]*+"
    rb'|"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?'
    rb"|'''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?"
    rb'|"(?:[^"\\\n]++|\\.)*+"?'
    rb"|'(?:[^'\\\n]++|\\.)*+'?",
    re.DOTALL,
)
_SCOPE = re.compile(rb"(?:async +)?(?:def|class) ")
_TENSOR_MEMBERS = (
    rb"shape|size|numel|dtype|device|data_ptr|contiguous|is_contiguous|is_cuda|dim|ndim|stride"
    rb"|view|reshape|flatten|clone|to|float|double|sum|cumsum|sort"
)
_TARGETS = re.compile(rb"([\w\s,*()]++)=(?!=)")
_LONGEST_STATEMENT = 2000
_MOST_CALLS = 3


class Statement(NamedTuple):
    indent: int
    text: bytes


class Inputs(NamedTuple):
    """How many inputs a function can take. A bare tensor counts as one."""

    least: int = 1
    most: int | None = None

    def allow(self, count: int) -> bool:
        return self.least <= count <= (self.most or count)

    @property
    def are_counted(self) -> bool:
        return self.least == self.most


class Outline:
    def __init__(self, source: bytes) -> None:
        self._statements = list(_statements(source))

    @property
    def code(self) -> bytes:
        """Without its comments, and with its strings emptied."""
        return b"\n".join(statement.text for statement in self._statements)

    @property
    def top_level(self) -> bytes:
        """That code, without the bodies of its functions and classes."""
        kept, scope = [], None
        for indent, text in self._statements:
            if scope is None or indent <= scope:
                scope = indent if _SCOPE.match(text) else None
                kept.append(text)
        return b"\n".join(kept)

    def needs_several_arguments(self, function: str) -> bool:
        header, _ = self._definition(function.encode())
        parameters = _split(header)
        return any(re.match(rb"\s*\w", other) and b"=" not in other for other in parameters[1:])

    def inputs(self, function: str) -> Inputs:
        """What the function does with its argument, or else the one that it hands the work to."""
        name = function.encode()
        for _ in range(_MOST_CALLS):
            header, body = self._definition(name)
            if not (parameter := re.match(rb" *(\w{1,99})\b", header)):
                break
            if (found := _inputs(parameter[1], body)) != Inputs():
                return found
            call = re.compile(rb"return (\w+)\( ?%b ?[,)]" % parameter[1])
            if not (handed := next(filter(None, map(call.match, body)), None)):
                break
            name = handed[1]
        return Inputs()

    def _definition(self, name: bytes) -> tuple[bytes, list[bytes]]:
        """The last one, which counts: its header after the opening bracket, and its body."""
        start = re.compile(rb"def +%b *\(" % name)
        for index, (indent, text) in reversed(list(enumerate(self._statements))):
            if found := start.match(text):
                rest = self._statements[index + 1 :]
                body = takewhile(lambda line: line.indent > indent, rest)  # noqa: B023
                header = text[found.end() :][:_LONGEST_STATEMENT]
                return header, [line.text[:_LONGEST_STATEMENT] for line in body]
        return b"", []


# An import asks twice about each file: whether it is a submission, and for which board.
outline = lru_cache(maxsize=1)(Outline)


def _statements(source: bytes) -> Iterator[Statement]:
    """A statement that brackets spread over several lines is joined into one."""
    text = source.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    code = _STRING_OR_COMMENT.sub(lambda found: b'""' * (found[0][:1] != b"#"), text)
    parts: list[bytes] = []
    indent = depth = 0
    for line in code.replace(b"\\\n", b" ").split(b"\n"):
        if not (part := line.strip()):
            continue
        # A bracket that is never closed must not hide the definitions after it.
        if depth <= 0 or part.startswith(b"def "):
            yield from [Statement(indent, b" ".join(parts))] * bool(parts)
            parts, indent, depth = [], len(line) - len(line.lstrip()), 0
        parts.append(part)
        depth += len(part.translate(None, b")]}")) - len(part.translate(None, b"([{"))
    yield from [Statement(indent, b" ".join(parts))] * bool(parts)


def _inputs(name: bytes, body: Sequence[bytes]) -> Inputs:
    word = rb"(?<![\w.])%b" % name
    tested = re.compile(
        rb"\b(?:isinstance|type|hasattr)\( ?%b\b|\blen\(%b\) ?[=<>!]" % (name, name)
    )
    unpacked = re.compile(rb"([\w\s,*()]++)= ?%b ?(?:;|$)" % name)
    as_tensor = re.compile(
        rb"%b(?:\.(?:%b)\b| ?[*@])|\btorch\.[\w.]{1,40}\( ?%b ?[,)]" % (word, _TENSOR_MEMBERS, name)
    )
    indexed = re.compile(rb"%b\[(\d{1,2})\]" % word)
    least = 1
    for statement in (statement for statement in body if name in statement):
        if tested.search(statement):
            break  # It may be written for several kinds of input.
        if (found := unpacked.match(statement)) and b"," in found[1]:
            return _unpacked(found[1])
        if least == 1 and as_tensor.search(statement):
            return Inputs(1, 1)
        # The boards pass no tuple of one, so any index means at least two.
        least = max([least, *(max(2, int(index) + 1) for index in indexed.findall(statement))])
        if (assigned := _TARGETS.match(statement)) and name in re.findall(rb"\w+", assigned[1]):
            break  # From here on, the name means something else.
    return Inputs(least)


def _unpacked(targets: bytes) -> Inputs:
    """`a, (b, c), *rest`, with or without brackets around it."""
    parts = _split(targets)
    if len(parts) == 1:
        parts = _split(targets.strip()[1:-1])
    return Inputs(max(len(parts) - 1, 2)) if b"*" in targets else Inputs(len(parts), len(parts))


def _split(text: bytes) -> list[bytes]:
    """At the commas outside brackets, up to a closing bracket that `text` did not open."""
    parts, depth = [b""], 0
    for piece in re.split(rb"([][(),])", text):
        depth += (piece in (b"(", b"[")) - (piece in (b")", b"]"))
        if depth < 0:
            break
        if piece == b"," and not depth:
            parts.append(b"")
        else:
            parts[-1] += piece
    return [part for part in parts if part.strip()]
