"""What one file of an upstream says of its terms, be it code or a licence file."""

import re

from licenseclassifier import identify_license

from mirror.analyzers.licenses import find_statements, reconcile
from mirror.analyzers.licenses.expressions import normalise
from mirror.analyzers.provenance.text import plain
from mirror.values.licenses import NOASSERTION, LicenseStatus, StatementScope, copyright_lines
from mirror.values.licenses import StatementKind as Kind
from mirror.values.provenance import FileTerms

UNKNOWN = FileTerms(NOASSERTION, None, (), "")

_PYTHON = (".py", ".pyi")
_C_HEADERS = (".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl")
_C = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".ptx", *_C_HEADERS)
_C_COMMENT_OR_STRING = re.compile(rb'/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:\\.|[^"\\\n])*+"?', re.DOTALL)
_COMMENT_MARKS = re.compile(r"^(?:\s*(?:#|/[/*]+|\*+/?))* ?|\s*\*+/\s*$")
# This title alone is ambiguous, but the text below it says which BSD licence is meant.
_BSD_TITLE = re.compile(rb"\A\s*BSD Licen[cs]e *\n")
_GNU_TITLE = re.compile(r"\s*GNU [A-Z ]+ LICENSE\s+Version [\d.]+, [\w ]+\s+Copyright ")
_MARK = b"\1"
_NOTICE_KINDS = (Kind.TAG, Kind.NOTICE, Kind.COPYRIGHT)
_LONGEST_NOTICE = 40_000


def is_code(path: str) -> bool:
    return path.endswith(_PYTHON + _C)


def own_terms(path: str, content: bytes) -> FileTerms:
    """`license` is "" for code that says nothing that would overrule its project's."""
    if path.endswith(_PYTHON):
        return _of_python(content)
    return _of_c(content) if path.endswith(_C) else _of_license_file(content)


def _of_python(source: bytes) -> FileTerms:
    statements = [found for found in find_statements(source) if found.kind != Kind.OPAQUE]
    verdict = reconcile(None, statements, None)
    header = [statement for statement in statements if statement.scope == StatementScope.FILE]
    notice = ""
    if any(statement.kind in _NOTICE_KINDS for statement in header):
        first = min(statement.line for statement in header)
        last = max(statement.end_line for statement in header)
        lines = plain(source).decode(errors="replace").split("\n")[first - 1 : last]
        notice = "\n".join(_COMMENT_MARKS.sub("", line[:1000]).rstrip() for line in lines)
    return FileTerms(
        license="" if verdict.status is LicenseStatus.UNKNOWN else verdict.concluded,
        license_file=None,
        copyrights=copyright_lines(statements),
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
