"""What one file of an upstream says of its terms, be it code or a licence file."""

import re

from licenseclassifier import identify_license

from mirror.analyzers.licenses import find_statements, reconcile
from mirror.analyzers.licenses.expressions import normalise
from mirror.analyzers.provenance.text import plain
from mirror.values.licenses import NOASSERTION, LicenseStatus, StatementKind, StatementScope
from mirror.values.provenance import FileTerms

UNKNOWN = FileTerms(NOASSERTION, None, (), "")

_PYTHON = (".py", ".pyi")
_C = (
    ".c",
    ".cc",
    ".cpp",
    ".cxx",
    ".cu",
    ".cuh",
    ".h",
    ".hh",
    ".hpp",
    ".hxx",
    ".hip",
    ".inl",
    ".ptx",
)
_C_COMMENT_OR_STRING = re.compile(rb'/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:\\.|[^"\\\n])*+"?', re.DOTALL)
_COMMENT_MARKS = re.compile(r"^(?:\s*(?:#|/[/*]+|\*+/?))* ?|\s*\*+/\s*$")
# Alone it names a family, but here the text below says which.
_BSD_TITLE = re.compile(rb"\A\s*BSD Licen[cs]e *\n")
_GNU_TITLE = re.compile(r"\s*GNU [A-Z ]+ LICENSE\s+Version [\d.]+, [\w ]+\s+Copyright ")
_MARK = b"\1"
_NOTICE_KINDS = (StatementKind.TAG, StatementKind.NOTICE, StatementKind.COPYRIGHT)
_LONGEST_NOTICE = 40_000


def is_code(path: str) -> bool:
    return path.endswith(_PYTHON + _C)


def own_terms(path: str, content: bytes) -> FileTerms:
    """`license` is "" for code that says nothing that would overrule its project's."""
    if path.endswith(_PYTHON):
        return _of_python(content)
    return _of_c(content) if path.endswith(_C) else _of_license_file(content)


def _of_python(source: bytes) -> FileTerms:
    statements = [e for e in find_statements(source) if e.kind != StatementKind.OPAQUE]
    verdict = reconcile(None, statements, None)
    copyrights = [each.text for each in statements if each.kind == StatementKind.COPYRIGHT]
    header = [e for e in statements if e.scope == StatementScope.FILE]
    notice = ""
    if any(each.kind in _NOTICE_KINDS for each in header):
        first, last = min(e.line for e in header), max(e.end_line for e in header)
        lines = plain(source).decode(errors="replace").split("\n")[first - 1 : last]
        notice = "\n".join(_COMMENT_MARKS.sub("", line[:1000]).rstrip() for line in lines)
    return FileTerms(
        license="" if verdict.status is LicenseStatus.UNKNOWN else verdict.concluded,
        license_file=None,
        copyrights=tuple(dict.fromkeys(copyrights)),
        notice=notice[:_LONGEST_NOTICE],
    )


def _of_c(source: bytes) -> FileTerms:
    """The licence reader knows Python's comments, so C's are rewritten as those, line for line."""
    lines = _C_COMMENT_OR_STRING.sub(_marked, plain(source)).split(b"\n")
    return _of_python(b"\n".join(map(_as_python, lines)))


def _of_license_file(text: bytes) -> FileTerms:
    notice = plain(text).decode(errors="replace").strip("\n")[:_LONGEST_NOTICE]
    # A GNU text opens with the copyright and terms of the text itself, which are not the code's.
    if _GNU_TITLE.match(notice):
        match identify_license(notice):
            case [whole] if not notice[whole.end :].strip() and (gnu := normalise(whole.id)):
                return FileTerms(gnu, None, (), notice)
    lines = _BSD_TITLE.sub(b"", plain(text)).split(b"\n")
    found = _of_python(b"".join(b"# %b\n" % line for line in lines))
    return FileTerms(found.license or NOASSERTION, None, found.copyrights, notice)


def _marked(match: re.Match[bytes]) -> bytes:
    if match[0].startswith(b'"'):
        return b"string" + b"\n" * match[0].count(b"\n")
    return _MARK + match[0].replace(b"\n", b"\n" + _MARK)


def _as_python(line: bytes) -> bytes:
    code, mark, comment = line.partition(_MARK)
    is_code = code.strip() and not code.lstrip().startswith(b"#")
    return (b"code " if is_code else b"") + (b"# " + comment.replace(_MARK, b"") if mark else b"")
