"""What one file of a project says of its terms, be it code or a licence file."""

import re
from collections.abc import Iterable, Sequence

from licenseclassifier import identify_license

from mirror.analyzers.licenses import find_statements, reconcile
from mirror.analyzers.licenses.expressions import normalise
from mirror.analyzers.licenses.templates import exact_start
from mirror.analyzers.provenance.text import plain
from mirror.values.licenses import (
    KERNELBOT_TERMS,
    NOASSERTION,
    LicenseStatement,
    LicenseStatus,
    StatementScope,
    copyright_lines,
    grants_in,
)
from mirror.values.licenses import StatementKind as Kind
from mirror.values.provenance import FileTerms

UNKNOWN = FileTerms(NOASSERTION, None, (), "")

_PYTHON = (".py", ".pyi")
_C_HEADERS = (".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl")
_C = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".ptx", *_C_HEADERS)
_COMMENT_MARKS = re.compile(r"^(?:\s*(?:#|/[/*]+|\*+/?))* ?|\s*\*+/\s*$")
_NOTICE_KINDS = (Kind.TAG, Kind.NOTICE, Kind.COPYRIGHT, Kind.POINTER)
_LONGEST_NOTICE = 40_000

_KERNELBOT_TITLE = re.compile(r"\W*June 9 Researcher Reciprocity License\W+(?:Version |v)1\.0\b")
_GNU_TITLE = re.compile(r"\s*GNU [A-Z ]+ LICENSE\s+Version [\d.]+, [\w ]+\s+Copyright ")
# A bare "BSD License" is settled by the text below it, and a label only sorts the holders.
_HEADING = re.compile(
    r"\A\W*BSD Licen[cs]e *$|^(?:From|For|All (?:other )?contributions)(?: [\w.-]+){0,4}:"
    r"(?=\s*Copyright)|^For \S+ software$",
    re.MULTILINE,
)
_APPENDIX_NOTICE = re.compile(r"^ *(Copyright .*)\s+Licensed under the Apache", re.MULTILINE)
_NO_HOLDER = re.compile(r"(?i)\Aall rights reserved\W*\Z|[<\[{](?:yyyy|year|name of|fullname)")
_NAME_WORD = r"(?:[^a-z\s]\S*|\S*[@/]\S*|and|of|the|by|et|al\.|contributors|affiliates)"
_NAMES = re.compile(rf"\s*(?:{_NAME_WORD}(?:\s+|\Z))*+")


def is_code(path: str) -> bool:
    return path.endswith(_PYTHON + _C)


def own_terms(path: str, content: bytes) -> FileTerms:
    """`license` is "" for code that says nothing that would overrule its project's."""
    return _of_code(content) if is_code(path) else _of_license_file(content)


def _of_code(source: bytes) -> FileTerms:
    statements = [found for found in find_statements(source) if found.kind != Kind.OPAQUE]
    pointers = tuple(found for found in statements if found.kind == Kind.POINTER)
    verdict = reconcile(None, [found for found in statements if found not in pointers], None)
    is_open = verdict.status in (LicenseStatus.UNKNOWN, LicenseStatus.PARTIAL)
    header = [statement for statement in statements if statement.scope == StatementScope.FILE]
    notice = ""
    if any(statement.kind in _NOTICE_KINDS for statement in header):
        first = min(statement.line for statement in header)
        last = max(statement.end_line for statement in header)
        lines = plain(source).decode(errors="replace").split("\n")[first - 1 : last]
        notice = "\n".join(_COMMENT_MARKS.sub("", line[:1000]).rstrip() for line in lines)
    return FileTerms(
        license="" if is_open else verdict.concluded,
        license_file=None,
        copyrights=copyright_lines(statements),
        notice=notice[:_LONGEST_NOTICE],
        pointers=pointers,
        parts=tuple(expression for expression, _ in grants_in(statements)) if is_open else (),
    )


def _of_license_file(content: bytes) -> FileTerms:
    text = plain(content).decode(errors="replace").strip("\n")
    notice = text[:_LONGEST_NOTICE]
    if _KERNELBOT_TITLE.match(text):
        return FileTerms(KERNELBOT_TERMS, None, (), notice)
    # A GNU text opens with the copyright and terms of the text itself, which are not the code's.
    if _GNU_TITLE.match(text):
        match identify_license(text):
            case [whole] if exact_start(whole.id, text) == len(text) - len(text.lstrip()):
                return FileTerms(normalise(whole.id) or NOASSERTION, None, (), notice)
        return FileTerms(NOASSERTION, None, (), notice)
    lines = _HEADING.sub(lambda heading: "\n" * heading[0].count("\n"), text).split("\n")
    statements = find_statements("".join(f"# {line}\n" for line in lines).encode())
    own = [statement for statement in statements if statement.scope == StatementScope.FILE]
    holders = _holders([*copyright_lines(own), *_APPENDIX_NOTICE.findall(text)])
    # A second licence is for some of the files, and only prose says which.
    is_single = len({expression for expression, _ in grants_in(statements)}) == 1
    if not is_single or _has_unread_prose(lines, statements):
        return FileTerms(NOASSERTION, None, holders, notice)
    return FileTerms(reconcile(None, statements, None).concluded, None, holders, notice)


def _has_unread_prose(lines: Sequence[str], statements: Sequence[LicenseStatement]) -> bool:
    """Every sentence of a licence file is a term. Only names may stand above the licence."""
    understood = (found for found in statements if found.kind in _NOTICE_KINDS)
    read = {number for found in understood for number in range(found.line, found.end_line + 1)}
    end = max(grant.end_line for _, grant in grants_in(statements))
    return any(
        number > end or not _NAMES.fullmatch(line)
        for number, line in enumerate(lines, 1)
        if number not in read and any(map(str.isalpha, line))
    )


def _holders(notices: Iterable[str]) -> tuple[str, ...]:
    named = (notice.strip() for notice in notices if not _NO_HOLDER.search(notice))
    return tuple(dict.fromkeys(named))
