"""Split a C++ source into its top-level definitions, and read what each one says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cachetools import LRUCache, cached

from mirror.analyzers.techniques.native import lexer
from mirror.analyzers.techniques.native.preprocessor import preprocess
from mirror.analyzers.techniques.words import ONLINE_SOFTMAX, PERSISTENT_LOOP, instructions

_BRACE = re.compile(r"[{}]")
_STATEMENT = re.compile(r"[^;\s][^;]*+;")
#: The statements inside these count as top-level ones.
_OPEN_SCOPE = re.compile(
    r"\s*+(?:(?:inline\s+)?namespace\b|extern\s*+\Z|PYBIND11_MODULE|TORCH_LIBRARY)"
)
_BRACKETS = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"
_NOT_THE_NAME = re.compile(
    rf"template\s*<(?:[^<>]|<[^<>]*+>)*+>|(?:__\w+__|alignas|decltype)\s*{_BRACKETS}"
)
_BINDING = re.compile(r'\.(?:def|impl)\s*\(\s*"(\w+)')
_NAMED = re.compile(
    r"#\s*define\s+(\w+)|\A\s*(?:struct|class|union|enum(?:\s+class)?|namespace)\s+(\w+)"
    r"|\A\s*typedef\b.*\b(\w+)\s*;|\b(\w++)\s*+(?:<[^<>()]*+>\s*+)?[(=\[]|\b(\w++)\s*+;",
    re.DOTALL,
)
_INTEGER = r"\(?(\d{1,9})[uUlL]*\)?"
_MACRO_VALUE = re.compile(rf"#\s*define\s+(\w+)[ \t]+{_INTEGER}\s*")
_CONSTANTS = re.compile(r"const(?:expr)?\b[^;{}()]{0,2000}+;")
_DECLARATOR = re.compile(rf"\b(\w++)\s*=\s*{_INTEGER}\s*[,;]")
_VARIABLE = re.compile(r"(?:int|unsigned|auto|_t|float|double|half|bool)\s+(\w+)\s*[,>)=;]")
_SHAPES = {
    # The step must be in whole blocks. `gridDim.x * blockDim.x` is a plain grid-stride loop.
    PERSISTENT_LOOP: (
        "+=",
        re.compile(r"\+=\s*(?:\(int\)\s*)?(gridDim\.x|(?i:num_?(?:sms|cus)))\s*[,;)]"),
    ),
    ONLINE_SOFTMAX: (
        "exp",
        re.compile(
            r"\b(\w++)\s*=\s*f?maxf?\(\s*(?!\1\b)(\w++)\s*,.{0,600}?exp2?f?\(\s*\(?\s*\2\s*-\s*\1\b",
            re.DOTALL,
        ),
    ),
}


@dataclass(eq=False)
class Definition:
    text: str
    #: The names by which other code refers to it.
    names: frozenset[str]
    #: For a line of a binding, the name that Python calls.
    binds: str | None
    mentions: frozenset[str]
    words: frozenset[str]
    #: The offset of each word that stands for a shape.
    shapes: dict[str, int]
    #: Each constant that it sets to a literal, with its offset.
    constants: dict[str, tuple[int, int]]
    #: Its parameters and variables, which hide a constant or a function of the same name.
    own_names: frozenset[str]
    has_body: bool


def _size(found: list[tuple[int, Definition]]) -> int:
    return 1000 + sum(len(definition.text) for _, definition in found)


# Revisions share most of their strings, and nearly all of their definitions.
@cached(LRUCache(8 * 2**20, _size))
def read_definitions(source: str, from_flags: frozenset[str]) -> list[tuple[int, Definition]]:
    """Each with its offset. A string may hold only part of a source, so braces need not match."""
    text, defines = preprocess(lexer.without_comments(source), from_flags)
    spans = _spans(lexer.without_literals(text))
    pieces = [*defines, *((start, text[start:end]) for start, end in spans)]
    return [(start, _definition(piece)) for start, piece in sorted(pieces)]


def _spans(code: str) -> Iterator[tuple[int, int]]:
    start = depth = 0
    for brace in _BRACE.finditer(code):
        if not depth:
            end = code.rfind(";", start, brace.start()) + 1
            for statement in _STATEMENT.finditer(code, start, end):
                yield statement.span()
                start = statement.end()
            head = code[start : brace.start()]
            if brace[0] == "}" or _OPEN_SCOPE.match(head):
                start = brace.end()
                continue
            start += len(head) - len(head.lstrip("; \t\n"))
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            yield start, brace.end()
            start = brace.end()
    if depth:
        yield start, len(code)
    else:
        yield from (found.span() for found in _STATEMENT.finditer(code, start, code.rfind(";") + 1))


@cached(LRUCache(8 * 2**20, lambda definition: len(definition.text)))
def _definition(text: str) -> Definition:
    code = lexer.without_literals(text)
    head, brace, _ = code.partition("{")
    has_body = bool(brace) and not code.startswith("#")
    words = set() if code.startswith("using namespace") else lexer.names(code)
    mentions = frozenset(part for word in words for part in word.split("::"))
    words.update(word for statement in lexer.assembly(text) for word in instructions(statement))
    shapes = {
        word: found.start(1)
        for word, (sign, pattern) in _SHAPES.items()
        if sign in code and (found := pattern.search(code))
    }
    constants = dict(_constants(code, len(head) if has_body else 0))
    binding = _BINDING.search(text, 0, 200)
    named = _NAMED.search(_NOT_THE_NAME.sub(" ", head[:2000]))
    names = {next(filter(None, named.groups()))} if named and not binding else set()
    return Definition(
        text=text,
        names=frozenset(names if has_body else names | constants.keys()),
        binds=binding[1] if binding else None,
        mentions=mentions,
        words=frozenset(words | shapes.keys()),
        shapes=shapes,
        # A constant that its function never reads is not a setting.
        constants={k: v for k, v in constants.items() if not has_body or code.count(k) > 1},
        own_names=frozenset(_VARIABLE.findall(code)),
        has_body=has_body,
    )


def _constants(code: str, start: int) -> Iterator[tuple[str, tuple[int, int]]]:
    if macro := _MACRO_VALUE.fullmatch(code):
        yield macro[1], (int(macro[2]), macro.start(1))
    for statement in _CONSTANTS.finditer(code, start):
        for declarator in _DECLARATOR.finditer(code, *statement.span()):
            yield declarator[1], (int(declarator[2]), declarator.start())
