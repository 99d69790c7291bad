"""Which files are submissions, or the kernels of a library. Nothing is parsed to tell."""

import re

from mirror.analyzers.provenance.terms import is_code
from mirror.readers.directives import named_board
from mirror.values.conventions import CONVENTIONS

_SUBMISSION_SUFFIXES = (".py", ".cu")
_KERNEL_LANGUAGE = re.compile(
    rb"(?m)^[ \t]*(?:from|import) [^\n#]{0,200}"
    rb"\b(?:triton|gluon|cutlass|cute|helion|tilelang|cuda\.tile|numba)\b"
)
_DECORATED = re.compile(
    rb"(?m)^[ \t]*@(?:\w+\.)*\w*(?:jit|kernel|prim_func)\b(?!\.)"
    rb"|^[^\n#]{0,200}\b(?:triton\.jit|cute\.kernel|helion\.kernel|tilelang\.compile)\("
)
# Headers hold the body of many kernels, as device functions.
_NATIVE = re.compile(
    rb"\b(?:__global__|__device__|CUTLASS_(?:GLOBAL|DEVICE))\s+[\w\[]|\.entry\s+[\w$]+\s*\("
)
_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*(?:#(?! *define)|//|\*).*")


def may_be_source(path: str, *, is_library: bool) -> bool:
    return is_code(path) if is_library else path.endswith(_SUBMISSION_SUFFIXES)


def is_wanted(source: bytes, *, is_library: bool) -> bool:
    return _is_submission(source) or (is_library and _defines_kernel(source))


def _is_submission(source: bytes) -> bool:
    return any(convention.recognises(source) for convention in CONVENTIONS.values()) or (
        b"!POPCORN" in source and named_board(source) is not None
    )


def _defines_kernel(source: bytes) -> bool:
    code = _COMMENT_LINE.sub(b"", source.removeprefix(b"\xef\xbb\xbf"))
    return bool(_NATIVE.search(code) or (_KERNEL_LANGUAGE.search(code) and _DECORATED.search(code)))
