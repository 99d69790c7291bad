"""Which files are submissions, or the kernels of a library. Nothing is parsed to tell."""

import re

from mirror.analyzers.provenance.terms import is_code
from mirror.identity.outline import outline
from mirror.readers.directives import named_board
from mirror.values.conventions import CONVENTIONS, Convention

#: What `is_wanted` looks for, in words: without and with `is_library`.
SUBMISSION_FILES = (
    f".py or .cu file that defines {' or '.join(CONVENTIONS)}, or names its board in a "
    "#!POPCORN line"
)
KERNEL_FILES = (
    "Python, C or C++ file that defines a kernel in Triton, Gluon, CUDA, HIP, PTX, CuTe DSL, "
    "cuTile, Helion, TileLang or Numba"
)

_SUBMISSION_SUFFIXES = (".py", ".cu")
_KERNEL_LANGUAGE = re.compile(
    rb"(?m)^[ \t]*(?:from|import) [^\n#]{0,200}"
    rb"\b(?:triton|gluon|cutlass|cute|helion|tilelang|cuda\.tile|numba(?:\.| import )cuda)\b"
)
_DECORATED = re.compile(
    rb"(?m)^[ \t]*@(?:\w+\.)*\w*(?:jit|kernel|prim_func)\b(?!\.)"
    rb"|^[^\n#]{0,200}\b(?:triton\.jit|cute\.kernel|helion\.kernel|tilelang\.compile)\("
)
# Headers hold the body of many kernels, as device functions.
_NATIVE = re.compile(
    rb"\b(?:__global__|__device__|CUTLASS_(?:GLOBAL|DEVICE))\s+[\w\[]|\.entry\s+[\w$]+\s*\("
)
_RUNS_TEXT = re.compile(rb"(?m)^exec\(")
_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*(?:#(?! *define)|//|\*).*")


def nothing_found(*, is_library: bool) -> str:
    """What an import looked for, and what to try."""
    committed = "In a git repository, only what is committed is read."
    if is_library:
        return f"Found no {KERNEL_FILES}. {committed}"
    return (
        f"Found no row of a dataset, and no {SUBMISSION_FILES}. {committed} To import every "
        "kernel of a project, add --library. A benchmark report, or a dataset with no "
        "submission_id column, is read only if you name its file. Archives and notebooks "
        "are not read."
    )


def may_be_source(path: str, *, is_library: bool) -> bool:
    return is_code(path) if is_library else path.endswith(_SUBMISSION_SUFFIXES)


def is_wanted(source: bytes, *, is_library: bool) -> bool:
    return _is_submission(source) or (is_library and _defines_kernel(source))


def _is_submission(source: bytes) -> bool:
    if b"!POPCORN" in source and named_board(source) is not None:
        return True
    return any(_is_solution(source, convention) for convention in CONVENTIONS.values())


def _is_solution(source: bytes, convention: Convention) -> bool:
    """A prompt only quotes the entry point, and an evaluator has it only as a local name."""
    if not convention.recognises(source):
        return False
    found = outline(source)
    if convention.recognises(top_level := found.top_level) or _RUNS_TEXT.search(top_level):
        return True
    made_global = rb"(?m)^global [\w, ]*\b%b\b" % convention.entry_point.encode()
    return re.search(made_global, found.code) is not None


def _defines_kernel(source: bytes) -> bool:
    code = _COMMENT_LINE.sub(b"", source.removeprefix(b"\xef\xbb\xbf"))
    return bool(_NATIVE.search(code) or (_KERNEL_LANGUAGE.search(code) and _DECORATED.search(code)))
