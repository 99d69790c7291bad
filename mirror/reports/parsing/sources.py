"""A report as records: one submission for each section, all with the report as their source."""

from collections.abc import Iterator
from pathlib import PurePath

from mirror.identity.ids import section_id
from mirror.output.text import storable
from mirror.readers.records import BadRow, Item, Record, Settings
from mirror.reports.parsing.attachments import read_attachments
from mirror.reports.parsing.documents import read_document
from mirror.values.boards import REPORT_BOARD
from mirror.values.submissions import Content, Submission


def is_named_as_data(name: str) -> bool:
    """Packed or not. Such a file is a profiler's or a dataset, and never a table of text."""
    return not {".csv", ".tsv"}.isdisjoint(PurePath(name.lower()).suffixes[-2:])


def read_report(name: str, content: bytes, settings: Settings) -> Iterator[Item]:
    """Yields nothing for a file that holds no table of results. Raises BadReport."""
    document = read_document(content, only_profiles=is_named_as_data(name))
    yield from ((name, line, BadRow(why)) for line, why in document.bad_lines.items())
    source, given = Content.of(content), settings.given
    origin, terms = settings.attribution.of_row(looks_like_kernelbot=False)
    attached = read_attachments(given.attach, document.cites) if document.sections else ()
    for number, section in enumerate(document.sections, start=1):
        submission = Submission(
            id=section_id(origin, source.digest, number, is_alone=len(document.sections) == 1),
            origin=origin,
            board=REPORT_BOARD,
            number=None,
            terms=terms,
            submitted=document.date or given.date,
            file_name=storable(PurePath(name).name),
            source=source,
            section=number,
            given_gpu=given.gpu,
            given_unit=given.unit,
        )
        rows = len(section.rows)
        record = Record(
            submission, code=content, rows=rows, attached=attached, has_fresh_flags=True
        )
        yield name, section.line, record
