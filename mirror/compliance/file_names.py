"""The names under which a source is written. A submitter's words never choose a folder."""

import hashlib
import re
import sys
from pathlib import PurePosixPath

from mirror.compliance.dossier import Dossier
from mirror.values.conventions import KERNELBOT, SOLUTION_MODULE

_HEADERS = (".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl")
_SUFFIXES = (".py", ".cu", ".hip", ".c", ".cc", ".cpp", ".cxx", ".ptx", *_HEADERS)
_PLAIN_NAME = re.compile(r"\w[\w.+-]{0,99}", re.ASCII)
# Tools run or import a file of such a name without being asked to.
_RUN_UNASKED = re.compile(r"__\w+__|setup|conftest|noxfile|(?:site|user)customize|test_.*|.*_test")
_WINDOWS_DEVICE = re.compile(r"(?i)con|prn|aux|nul|(?:com|lpt)\d")
_PYTHON = re.compile(rb"(?m)^(?:def \w+\(|import \w|from [\w.]+ import )")
_NATIVE = re.compile(rb'(?m)^#include ?[<"]|\b__global__\b')
_LONGEST_FOLDER = 100


def source_name(dossier: Dossier, source: bytes) -> str:
    """A project's file keeps its name. Any other is `submission`, with its own extension."""
    if dossier.submission.section:
        return "report.txt"
    given = PurePosixPath((dossier.submission.file_name or "").replace("\\", "/"))
    suffix = given.suffix.lower()
    if suffix not in _SUFFIXES:
        return SOLUTION_MODULE + _suffix_by_content(source)
    # The example imports a board's solution as `submission`.
    is_solution = suffix == ".py" and KERNELBOT.recognises(source)
    is_from_project = any(PurePosixPath(copy.path).name == given.name for copy in dossier.copies)
    if is_from_project and not is_solution and _is_safe(given):
        return given.name
    return SOLUTION_MODULE + suffix


def folder_names(ids: list[str]) -> list[str]:
    """A folder for each id. They differ even on a file system that ignores case."""
    names: dict[str, str] = {}
    for given in ids:
        name = re.sub(r"[^A-Za-z0-9_.-]", "-", given)[:_LONGEST_FOLDER].strip(".-")
        if name != given or name.lower() in names:
            digest = hashlib.sha256(given.encode(errors="surrogatepass")).hexdigest()
            name = f"{name}-{digest[:12]}".lstrip("-")
        names[name.lower()] = name
    return list(names.values())


def _is_safe(path: PurePosixPath) -> bool:
    stem = path.name.partition(".")[0].lower()
    is_special = stem in sys.stdlib_module_names or _RUN_UNASKED.fullmatch(stem)
    if path.suffix.lower() == ".py" and is_special:
        return False
    return bool(_PLAIN_NAME.fullmatch(path.name)) and not _WINDOWS_DEVICE.fullmatch(stem)


def _suffix_by_content(source: bytes) -> str:
    if _PYTHON.search(source) or not _NATIVE.search(source):
        return ".py"
    return ".hip" if b"<hip/" in source else ".cu"
