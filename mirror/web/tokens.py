"""A submission's text in pieces, each with the CSS class that colours it."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby, takewhile

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType

_STYLES = (
    (Comment, "comment"),
    (String, "string"),
    (Number, "literal"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Decorator, "defined"),
    (Name.Function, "defined"),
    (Name.Class, "defined"),
)
_NATIVE_SIGNS = ("__global__", "__device__", "#include")
# Pygments' C++ lexer backtracks on declarations, so a linear pattern colours inline CUDA and HIP.
_NATIVE = re.compile(
    r"""(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))
      | (?P<string>"{3}|"(?:[^"\\\n]|\\.)*+"?)
      | (?P<defined>\#[a-z]+|__(?:global|device|host|shared|forceinline|restrict|launch_bounds)__)
      | (?P<literal>\d[\w.]*)
      | (?P<keyword>(?:asm|auto|bool|break|case|char|class|const|constexpr|continue|default|do
          |double|else|enum|extern|false|float|for|if|inline|int|long|namespace|nullptr|return
          |short|sizeof|static|struct|switch|template|true|typedef|typename|union|unsigned|using
          |void|volatile|while)\b)
      | \w+ | \s+ | .""",
    re.VERBOSE,
)


def tokens(text: str, is_late: Callable[[], bool]) -> Iterator[tuple[str, str]]:
    """The pieces join to `text`, or to its start if `is_late` comes true on the way."""
    # `get_tokens` would drop leading blank lines, and so move every line's number.
    lexed = takewhile(lambda _: not is_late(), PythonLexer().get_tokens_unprocessed(text))
    for style, run in groupby(lexed, lambda token: _style(token[1])):
        piece = "".join(token[2] for token in run)
        if style == "string" and "\n" in piece and any(sign in piece for sign in _NATIVE_SIGNS):
            yield from ((found.lastgroup or "", found[0]) for found in _NATIVE.finditer(piece))
        else:
            yield style, piece


@cache
def _style(kind: _TokenType) -> str:
    return next((style for family, style in _STYLES if kind[: len(family)] == family), "")
