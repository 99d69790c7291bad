"""The inputs behind one argument of `mirror import`. A wrong one fails before any write."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from mirror.db.repository import require_git
from mirror.readers.datasets import STANDARD_INPUT, Dataset
from mirror.readers.records import Input, Settings
from mirror.values.errors import MirrorError

_PACKED = (".parquet", ".jsonl.gz", ".jsonl.zst", ".json.gz", ".csv.gz", ".csv.zst")
_TEXT = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")
_SNIFFED_BYTES = 2**20


def find_inputs(argument: str, settings: Settings) -> list[Input]:
    if argument == STANDARD_INPUT:
        return [Dataset(Path(argument))]
    if argument.startswith("hf://"):
        from mirror.readers.hub import hub_files

        return list(hub_files(argument))
    require_git()
    from mirror.db.projects import is_repository, is_url, without_credentials
    from mirror.readers.files import SOURCE_SUFFIXES, Files, Repository

    if is_url(argument):
        return [Repository(argument, without_credentials(argument))]
    path = Path(argument)
    try:
        if not argument or not path.is_dir():
            if not stat.S_ISFIFO(os.stat(argument).st_mode):  # noqa: PTH116 ("" is no path)
                path.open("rb").close()
            is_source = argument.endswith(SOURCE_SUFFIXES)
            return [Files(path.parent, [path], chosen=True) if is_source else Dataset(path)]
        files = list(_files_below(path))
        inputs: list[Input] = [Dataset(each) for each in files if _is_dataset(each, settings)]
    except OSError as error:
        raise MirrorError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    if is_repository(path):
        inputs.append(Repository(argument, argument))
    elif sources := [each for each in files if each.name.endswith(SOURCE_SUFFIXES)]:
        inputs.append(Files(path, sources))
    if not inputs:
        raise MirrorError(f"{path} holds no dataset and no .py or .cu file.")
    return inputs


def _files_below(root: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for folder, subfolders, names in os.walk(root, onerror=fail):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names)):
            # The Hub's cache links to its files. A linked source could be any file of the user's.
            if path.is_file() and (path.name.endswith(_PACKED) or not path.is_symlink()):
                yield path


def _is_dataset(path: Path, settings: Settings) -> bool:
    """A folder has settings and logs in these formats too."""
    if not path.name.endswith(_TEXT):
        return path.name.endswith(_PACKED)
    key = re.escape(settings.columns.get("submission_id", "submission_id")).encode()
    with path.open("rb") as file:
        signs = rb'(?i)%b|gpu_types|"bestResults"|\A\{"table"' % key
        return bool(re.search(signs, file.read(_SNIFFED_BYTES)))
