"""SPDX documents as text, each checked by the validator of spdx-tools before it is written."""

import io
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from spdx_tools.spdx.writer.json import json_writer
from spdx_tools.spdx.writer.tagvalue import tagvalue_writer

from mirror.compliance.dossier import Dossier
from mirror.compliance.notice import Shipped
from mirror.compliance.spdx.document import Builder
from mirror.output.staging import staging_folder
from mirror.values.errors import MirrorError

#: Each submission with its bytes, if it has any.
Entries = Iterable[tuple[Dossier, bytes | None]]

# Validation takes time in proportion to elements times relationships.
MAX_SUBMISSIONS = 1000
SHARD_ELEMENTS = 500
_FORMATS = {"json": (json_writer, ".spdx.json"), "tag-value": (tagvalue_writer, ".spdx")}


def single_document(entries: Entries, spdx_format: str) -> str:
    _check(spdx_format)
    builder, remaining = Builder(), iter(entries)
    for dossier, source in islice(remaining, MAX_SUBMISSIONS):
        builder.add(dossier, source)
    if next(remaining, None):
        raise MirrorError(
            f"One SPDX document holds at most {MAX_SUBMISSIONS:,} submissions. "
            "Select fewer, or use --output FOLDER to write several documents."
        )
    return _text(builder, spdx_format)


def vendored_document(kernels: Iterable[Shipped]) -> str:
    builder = Builder()
    for kernel in kernels:
        builder.add(kernel.dossier, kernel.source, kernel.path)
        if kernel.stand_ins:
            builder.add_stand_ins(kernel.dossier, kernel.stand_ins)
    return _text(builder, "json")


def write_shards(entries: Entries, spdx_format: str, folder: Path) -> list[Path]:
    """Each document stands by itself, and only one is in memory at a time."""
    _check(spdx_format)
    names = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.glob("part-*.spdx*")):
            raise MirrorError(f"{folder} holds an earlier export. Name a new folder.")
        # A partial export could be mistaken for a complete one, and would block the next.
        with staging_folder(folder) as staged:
            for number, builder in enumerate(_shards(entries), start=1):
                names.append(f"part-{number:05}{_FORMATS[spdx_format][1]}")
                (staged / names[-1]).write_text(_text(builder, spdx_format), encoding="utf-8")
            return [(staged / name).rename(folder / name) for name in names]
    except OSError as error:
        raise MirrorError(f"Cannot write to the folder {folder}: {error.strerror}.") from error


def _check(spdx_format: str) -> None:
    if spdx_format not in _FORMATS:
        raise MirrorError(f"The SPDX format must be 'json' or 'tag-value', not {spdx_format!r}.")


def _shards(entries: Entries) -> Iterator[Builder]:
    builder = Builder()
    for dossier, source in entries:
        if len(builder) >= SHARD_ELEMENTS:
            yield builder
            builder = Builder()
        builder.add(dossier, source)
    yield builder


def _text(builder: Builder, spdx_format: str) -> str:
    stream = io.StringIO()
    writer = _FORMATS[spdx_format][0]
    writer.write_document_to_stream(builder.build(), stream, validate=True, drop_duplicates=False)
    return stream.getvalue().rstrip("\n") + "\n"
