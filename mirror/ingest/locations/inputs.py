"""Finds the inputs for one argument of `mirror import`, before anything is written."""

import os
import stat
from pathlib import Path

from mirror.db.repository import require_git
from mirror.ingest.datasets import STANDARD_INPUT, Dataset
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
    from mirror.db.projects import is_repository, is_url, without_credentials
    from mirror.ingest.locations.files import Files, RepositoryInput
    from mirror.ingest.locations.kernel_files import may_be_source

    if is_url(argument):
        return [RepositoryInput(argument, without_credentials(argument))]
    path = Path(argument)
    try:
        if not argument or not path.is_dir():
            if not stat.S_ISFIFO(os.stat(argument).st_mode):  # noqa: PTH116 ("" is no path)
                path.open("rb").close()
            if may_be_source(argument, is_library=True):
                return [Files(path.parent, [path], is_named=True)]
            return [Dataset(path, is_named=True)]
        files, clones = _contents(path)
        formats, schemas = load_formats(), load_schemas(settings)
        datasets = [Dataset(file) for file in files if _is_dataset(file, formats, schemas)]
    except OSError as error:
        raise MirrorError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    inputs: list[Input] = [*datasets]
    if is_repository(path):
        inputs.append(RepositoryInput(argument, argument))
    else:
        inputs += [RepositoryInput(str(clone), str(clone)) for clone in clones]
        sources = [
            file
            for file in files
            if may_be_source(file.name, is_library=settings.is_library)
            # A link could expose any private file. Datasets may be links, as in the Hub's cache.
            and not file.is_symlink()
            and not any(map(file.is_relative_to, clones))
        ]
        if sources:
            inputs.append(Files(path, sources))
    if not inputs:
        key = settings.columns.get("submission_id", "submission_id")
        raise MirrorError(
            f"{path} holds no dataset with a {key} column, and no .py or .cu file. "
            "A benchmark report is read only if you name its file."
        )
    return inputs


def _contents(root: Path) -> tuple[list[Path], list[Path]]:
    """The files below `root`, and the outermost git clones."""

    def fail(error: OSError) -> None:
        raise error

    files: list[Path] = []
    clones: list[Path] = []
    for name, subfolders, names in os.walk(root, onerror=fail):
        folder = Path(name)
        if ".git" in subfolders + names and not any(map(folder.is_relative_to, clones)):
            clones.append(folder)
        subfolders[:] = sorted(child for child in subfolders if not child.startswith("."))
        # macOS leaves a ._name beside each file that it copies to another file system.
        paths = (folder / file for file in sorted(names) if not file.startswith("._"))
        files += filter(Path.is_file, paths)
    return files, clones


def _is_dataset(path: Path, formats: list[Format], schemas: list[Schema]) -> bool:
    """A folder also has settings and logs in these formats, which are skipped."""
    format = next((known for known in formats if path.name.lower().endswith(known.suffixes)), None)
    if format is None:
        return False
    try:
        if format.column_names:
            return bool(schema_of_header(map(column_name, format.column_names(path)), schemas))
        with path.open("rb") as file:
            start = decompressed(CountingReader(file)).read(_SNIFFED_BYTES)
    except (BadRow, MirrorError):
        return True  # A damaged file is imported, so that the damage is reported.
    text = column_name(start.decode(errors="replace"))
    return any(schema.appears_in(text) for schema in schemas)
