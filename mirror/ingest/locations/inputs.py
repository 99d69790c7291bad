"""Finds the inputs for one argument of `mirror import`, before anything is written."""

import os
import stat
from pathlib import Path

from mirror.db.repository import require_git
from mirror.ingest.datasets import STANDARD_INPUT, Dataset
from mirror.ingest.locations.folders import contents, sources_among
from mirror.ingest.locations.kernel_files import may_be_source, nothing_found
from mirror.ingest.registry import load_formats, load_schemas
from mirror.readers.formats.interface import Format, schema_of_header
from mirror.readers.formats.streams import CountingReader, decompressed
from mirror.readers.records import BadRow, Input, Settings, column_name
from mirror.readers.schemas.interface import Schema
from mirror.values.errors import MirrorError

_SNIFFED_BYTES = 2**20


def find_inputs(argument: str, settings: Settings) -> list[Input]:
    if argument == STANDARD_INPUT:
        return [Dataset(Path(argument), is_named=True)]
    if argument.startswith("hf://"):
        from mirror.ingest.locations.hub import hub_files

        return list(hub_files(argument))
    require_git()
    from mirror.db.projects import is_url, without_credentials
    from mirror.ingest.locations.files import Files, RepositoryInput

    if is_url(argument):
        return [RepositoryInput(argument, without_credentials(argument))]
    path = Path(argument)
    try:
        if argument and path.is_dir():
            return _in_folder(path, argument, settings)
        if not stat.S_ISFIFO(os.stat(argument).st_mode):  # noqa: PTH116 ("" is no path)
            path.open("rb").close()
        if may_be_source(argument, is_library=True):
            return [Files(path.parent, [path], is_named=True)]
        return [Dataset(path, is_named=True)]
    except OSError as error:
        raise MirrorError(f"Cannot read {error.filename or path}: {error.strerror}.") from error


def _in_folder(path: Path, name: str, settings: Settings) -> list[Input]:
    from mirror.db.history import enclosing_clone
    from mirror.db.projects import is_repository
    from mirror.ingest.locations.files import Files, RepositoryInput

    is_library = settings.is_library
    if is_library and not is_repository(path) and (found := enclosing_clone(path)):
        # A library's licence file is seldom in its source folder.
        clone, inside = found
        return [RepositoryInput(str(clone), str(clone), inside)]
    files, clones = contents(path)
    inputs: list[Input] = []
    if not is_library:
        formats, schemas = load_formats(), load_schemas(settings)
        inputs += (Dataset(file) for file in files if _is_dataset(file, formats, schemas))
    if is_repository(path):
        return [*inputs, RepositoryInput(name, name)]
    inputs += (RepositoryInput(str(clone), str(clone)) for clone in clones)
    loose = (file for file in files if not any(map(file.is_relative_to, clones)))
    if sources := sources_among(loose, is_library=is_library):
        inputs.append(Files(path, sources))
    if not inputs:
        raise MirrorError(f"{path} holds nothing to import. {nothing_found(is_library=is_library)}")
    return inputs


def _is_dataset(path: Path, formats: list[Format], schemas: list[Schema]) -> bool:
    """A folder also has settings and logs in these formats, which are skipped."""
    format = next((known for known in formats if path.name.lower().endswith(known.suffixes)), None)
    if format is None:
        return False
    try:
        if format.column_names:
            names = [column_name(name) for name in format.column_names(path)]
            schema = schema_of_header(names, schemas)
            return schema is not None and schema.appears_in(" ".join(names))
        with path.open("rb") as file:
            start = decompressed(CountingReader(file)).read(_SNIFFED_BYTES)
    except (BadRow, MirrorError):
        return True  # A damaged file is imported, so that the damage is reported.
    text = column_name(start.decode(errors="replace"))
    return any(schema.appears_in(text) for schema in schemas)
