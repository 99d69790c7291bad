"""The file format of reports. Each section becomes a submission whose source is the report."""

from pathlib import PurePath

from mirror.identity.ids import section_id
from mirror.output.text import storable
from mirror.readers.formats import delimited
from mirror.readers.formats.interface import Format, OpenFile
from mirror.readers.records import BadRow, Record, Rows, quote
from mirror.reports.parsing.tables import BadReport
from mirror.values.boards import REPORT_BOARD
from mirror.values.errors import MirrorError
from mirror.values.submissions import Content, Submission

_NO_TABLE = "it has no table of times, rates or speed-ups"
_NO_PROFILE = (
    "it has no profiler statistics (a header with a name, a call count and an average; "
    "from ncu, the Duration metric and --print-summary per-kernel)"
)


def _matches(file: OpenFile) -> bool:
    """Any text that the user named may be a report, unless it has a dataset's columns."""
    names = delimited.find_header(file).names
    # A Markdown table of results may well have a column that links to the code.
    is_dataset = {"problem_name", "code"} & set(names) and not file.has_suffix(".md", ".markdown")
    return file.is_named and not (file.settings.columns or is_dataset)


def _read(file: OpenFile) -> Rows:
    names = delimited.find_header(file).names
    try:
        return iter(list(_sections(file)))
    except BadReport as problem:
        cause = f"at line {problem.line}, {problem}" if problem.line else str(problem)
    if file.has_suffix(".md", ".markdown", ".txt"):
        raise MirrorError(f"{file.name} cannot be read as a benchmark report: {cause}.")
    raise MirrorError(
        f"{file.name} has no code column, only {quote(names, 300)}. If it has another "
        f"name, add --column code=NAME. It is not a benchmark report either: {cause}."
    )


def _sections(file: OpenFile) -> Rows:
    from mirror.reports.parsing.attachments import read_attachments
    from mirror.reports.parsing.documents import MAX_BYTES, read_document

    # A .csv or .tsv file is a profiler's output or a dataset, and never a table of plain text.
    is_csv = file.has_suffix(*delimited.FORMAT.suffixes)
    content = file.stream.read(MAX_BYTES + 1)
    document = read_document(content, only_profiles=is_csv)
    if not (document.sections or document.bad_lines):
        raise BadReport(0, _NO_PROFILE if is_csv else _NO_TABLE)
    yield from ((line, BadRow(cause)) for line, cause in document.bad_lines.items())
    source, given = Content.of(content), file.settings.given
    origin, terms = file.settings.attribution.of_row(looks_like_kernelbot=False)
    attached = read_attachments(given.attach, document.cites) if document.sections else ()
    for number, section in enumerate(document.sections, start=1):
        submission = Submission(
            id=section_id(origin, source.digest, number, is_alone=len(document.sections) == 1),
            origin=origin,
            board=REPORT_BOARD,
            number=None,
            terms=terms,
            submitted=document.date or given.date,
            file_name=storable(PurePath(file.name).name),
            source=source,
            section=number,
            given_gpu=given.gpu,
            given_unit=given.unit,
        )
        rows = len(section.rows)
        record = Record(submission, code=content, rows=rows, attached=attached, replaces_flags=True)
        yield section.line, record


FORMAT = Format(_matches, _read)
