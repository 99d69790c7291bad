"""Reads a definition of FlashInfer Trace or SOL-ExecBench, with the files that belong to it."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from mirror.kernels.problems.definitions.definition import Definition, parse_definition
from mirror.kernels.problems.definitions.fields import Fields, InvalidRecord, parse_json
from mirror.kernels.problems.definitions.solution import inside_path, is_json, parse_solution
from mirror.kernels.problems.definitions.suite import Corpus, Suite, corpus_of, suite_source
from mirror.kernels.problems.definitions.tensor_files import MOST_BYTES
from mirror.kernels.problems.definitions.workload import parse_workload
from mirror.readers.cells.code import read_source_file
from mirror.values.errors import MirrorError
from mirror.values.references import Reference

DEFINITION_FILE, WORKLOAD_FILE = "definition.json", "workload.jsonl"
DEFINITIONS, WORKLOADS = "definitions", "workloads"
_MOST_LINES_BYTES = 256 << 20
_LINE_END = re.compile(r"\r\n?|\n")


def is_definition(path: Path) -> bool:
    """Whether it is meant as one, and not as a Python problem."""
    return _is_folder(path) or path.suffix.lower() == ".json"


def read_definition(path: Path) -> Reference:
    """From a definition's file, or a folder with `definition.json` and `workload.jsonl`."""
    if _is_folder(path) and not (path := path / DEFINITION_FILE).exists():
        raise MirrorError(
            f"{path.parent} has no {DEFINITION_FILE}. Name a problem's own .py or .json file."
        )
    try:
        record = parse_json(read_source_file(path))
        definition = parse_definition(record)
        root, beside = trace_root(path), path.with_name(WORKLOAD_FILE)
        files = [beside] if beside.exists() and not root else _files_of(definition, root)
        lines = list(_workloads(definition, files))
        is_sol = any(is_bare for _, is_bare in lines) or (
            path.name == DEFINITION_FILE and not lines
        )
        workloads = [workload for workload, _ in lines]
        corpus = Corpus.SOL if is_sol else corpus_of(record, workloads)
        return definition_reference(record, workloads, corpus, root or path.parent)
    except InvalidRecord as error:
        raise MirrorError(f"{path} is not a valid definition: {error}.") from None


def definition_reference(
    record: dict[str, Any], workloads: list[Any], corpus: Corpus, root: Path
) -> Reference:
    """The records must be valid. A tensor file that cannot be had is left out."""
    suite = Suite(source := suite_source(record, workloads, corpus))
    smallest_first = map(suite.workload, sorted(suite.cases, key=suite.size))
    paths = (stored.path for workload in smallest_first for stored in workload.stored.values())
    return Reference(suite.definition.name, source, files=_tensor_files(root, paths))


def read_solution(path: Path) -> bytes:
    """SOL-ExecBench lets a record leave a file's content empty, and keep the file beside it."""
    if not is_json(source := read_source_file(path)) and path.suffix.lower() != ".json":
        return source
    try:
        record = parse_json(source)
        if with_contents(record, path.parent):
            source = json.dumps(record).encode()
        parse_solution(record)
    except InvalidRecord as error:
        raise MirrorError(f"{path} is not a valid solution: {error}.") from None
    return source


def with_contents(record: object, folder: Path) -> bool:
    """Fill a solution's empty `sources` from its folder. Returns whether any was."""
    is_changed = False
    for place, entry in enumerate(Fields(record).get("sources", list)):
        source = Fields(entry, f"sources[{place}]")
        file = file_inside(folder, inside_path(source.get("path", str)))
        if file and not source.get("content", str, ""):
            entry["content"] = read_source_file(file).decode("utf-8-sig", "replace")
            is_changed = True
    return is_changed


def trace_root(path: Path) -> Path | None:
    """The folder that has this file somewhere under its `definitions`."""
    if path.name == DEFINITION_FILE and path.with_name(WORKLOAD_FILE).exists():
        return None
    return next((up.parent for up in path.resolve().parents if up.name == DEFINITIONS), None)


def file_inside(root: Path, path: str | Path) -> Path | None:
    """None if there is no such plain file, or `..` or a link leads out of the root."""
    try:
        file = (root / path).resolve()
        return file if file.is_relative_to(root.resolve()) and file.is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None


def files_under(root: Path, folder: str, suffix: str) -> list[Path]:
    # macOS leaves a ._name beside each file that it copies to another file system.
    found = sorted((root / folder).rglob(f"[!.]*{suffix}"))
    return [path for path in found if file_inside(root, path.relative_to(root))]


def json_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    data = read_source_file(path, _MOST_LINES_BYTES)
    text = data.decode(json.detect_encoding(data), "replace")
    return ((number, line) for number, line in enumerate(_LINE_END.split(text), 1) if line.strip())


def _files_of(definition: Definition, root: Path | None) -> list[Path]:
    """Records join by name and not by folder, so any file that mentions the name may have some."""
    files = files_under(root, WORKLOADS, ".jsonl") if root else []
    quoted = f'"{definition.name}"'
    return [
        file
        for file in files
        if file.stem == definition.name or any(quoted in line for _, line in json_lines(file))
    ]


def _workloads(definition: Definition, files: Iterable[Path]) -> Iterator[tuple[Any, bool]]:
    """Each with whether its line is a bare workload, as SOL-ExecBench's are, and not a trace."""
    for file in files:
        for number, line in json_lines(file):
            try:
                fields = Fields(parse_json(line, first_line=number))
                if fields.get("definition", str, definition.name) == definition.name:
                    workload = fields.get("workload", dict, fields.values)
                    parse_workload(workload, definition)
                    yield workload, workload is fields.values
            except InvalidRecord as error:
                raise MirrorError(f"{file}:{number} is not a valid workload: {error}.") from None


def _tensor_files(root: Path, paths: Iterable[str]) -> dict[str, bytes]:
    files, room = {}, MOST_BYTES
    for path in dict.fromkeys(paths):
        # SOL-ExecBench's paths start at its checkout, and it tries their ends in the folder too.
        parts = PurePosixPath(path).parts
        ends = (file_inside(root, Path(*parts[start:])) for start in range(min(len(parts), 16)))
        file = next(filter(None, ends), None)
        if file and file.suffix == ".safetensors" and (size := file.stat().st_size) <= room:
            files[path], room = read_source_file(file, size), room - size
    return files


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  `Path.is_dir` raises for too long a name.
