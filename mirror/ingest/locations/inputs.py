"""The inputs behind one argument of `mirror import`. A wrong one fails before any write."""

import os
import re
import stat
from pathlib import Path

from mirror.db.repository import require_git
from mirror.export.reader import MARKER
from mirror.ingest.datasets import STANDARD_INPUT, Dataset
from mirror.readers.formats.streams import Counted, unpacked
from mirror.readers.records import BadRow, Input, Settings, column_name
from mirror.readers.schemas.leaderboards import is_leaderboard
from mirror.values.errors import MirrorError

_TEXT = re.compile(r"\.(jsonl|ndjson|json|csv|tsv)(\.gz|\.zst|\.zstd)?\Z", re.IGNORECASE)
_SNIFFED_BYTES = 2**20


def find_inputs(argument: str, settings: Settings) -> list[Input]:
    if argument == STANDARD_INPUT:
        return [Dataset(Path(argument), chosen=True)]
    if argument.startswith("hf://"):
        from mirror.ingest.locations.hub import hub_files

        return list(hub_files(argument))
    require_git()
    from mirror.db.projects import is_repository, is_url, without_credentials
    from mirror.ingest.locations.files import SOURCE_SUFFIXES, Files, Repository

    if is_url(argument):
        return [Repository(argument, without_credentials(argument))]
    path = Path(argument)
    try:
        if not argument or not path.is_dir():
            if not stat.S_ISFIFO(os.stat(argument).st_mode):  # noqa: PTH116 ("" is no path)
                path.open("rb").close()
            if argument.endswith(SOURCE_SUFFIXES):
                return [Files(path.parent, [path], chosen=True)]
            return [Dataset(path, chosen=True)]
        files, clones = _contents(path)
        key = settings.columns.get("submission_id", "submission_id")
        inputs: list[Input] = [Dataset(each) for each in files if _is_dataset(each, key)]
    except OSError as error:
        raise MirrorError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    if is_repository(path):
        inputs.append(Repository(argument, argument))
    else:
        inputs += [Repository(str(each), str(each)) for each in clones]
        sources = [
            each
            for each in files
            if each.name.endswith(SOURCE_SUFFIXES)
            # The Hub's cache links to datasets. A linked source could be any file of the user's.
            and not each.is_symlink()
            and not any(map(each.is_relative_to, clones))
        ]
        if sources:
            inputs.append(Files(path, sources))
    if not inputs:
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
        subfolders[:] = sorted(each for each in subfolders if not each.startswith("."))
        # macOS leaves a ._name beside each file that it copies to another file system.
        paths = (folder / each for each in sorted(names) if not each.startswith("._"))
        files += filter(Path.is_file, paths)
    return files, clones


def _is_dataset(path: Path, key: str) -> bool:
    """A folder has settings and logs in these formats too. A damaged file is read, to report it."""
    try:
        if path.suffix.lower() == ".parquet":
            from mirror.readers.formats.parquet import ParquetRows

            names = [column_name(name) for name in ParquetRows(path, str(path)).names]
            return key in names or MARKER in names or is_leaderboard(names)
        if not _TEXT.search(path.name):
            return False
        with path.open("rb") as file:
            start = unpacked(Counted(file)).read(_SNIFFED_BYTES).decode(errors="replace")
    except (BadRow, MirrorError):
        return True
    signs = (key, MARKER, "gpu_types", '"bestresults"')
    plain = column_name(start)
    # Other tools' attestations are envelopes too, but carry no key.
    has_receipts = '"payloadtype"' in plain and '"publickey"' in plain
    return has_receipts or plain.startswith('{"table"') or any(sign in plain for sign in signs)
