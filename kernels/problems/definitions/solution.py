"""A solution of a definition: its files, and how they are built and called.

It comes as the corpus's JSON, as one plain file, or as a bundle. A bundle is what the store keeps
of several files: their text under comment lines, so that it can be read and analysed as code.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from mirror.kernels.problems.definitions.fields import Fields, InvalidRecord, parse_json, shown

TORCH, TVM_FFI = "torch", "tvm-ffi"
_ENTRY_POINT = "run"
_BOM = b"\xef\xbb\xbf"
_MOST_FILES, _LONGEST_PATH = 256, 200
_JSON = re.compile(rb"\s*\{\s*\"|\xff\xfe\{\0|\xfe\xff\0\{")
_INCLUDES = re.compile(rb"(?m)^[ \t]*#[ \t]*include[ \t]*[<\"]")
_PYTHON = re.compile(rb"(?m)^(?:def \w+\(|import \w|from [\w.]+ import )")
_OPTIONAL_PARAMETERS = re.compile(rb"(?m)^def run\([^)]{0,4000}?(=|(?<!\*)\*\w)")
_CUDA = re.compile(r"\b__global__\b|<<<|include\s*[<\"](?:[\w/]*/)?(?:cuda|cublas|cudnn|cutlass)")
# Anything else could mean something to ninja or to the shell that it starts.
_PATH_PART = re.compile(r"\w[\w.+-]*", re.ASCII)
_BUNDLE = re.compile(r"(#|//) mirror solution: (\{.*\})\n")
_FILE_LINE = r"\n{} mirror file: (.*)\n"
_FLAGS = ("cflags", "cuda_cflags", "ld_flags")
_SPEC_KEYS = ("entry_point", "destination_passing_style", "binding", "compile_options")
# SOL-ExecBench applies these only to a solution that has `compile_options`.
_USUAL_CUDA_FLAGS = ("-O3", "--use_fast_math")


@dataclass(frozen=True)
class Solution:
    files: Mapping[str, str]
    entry_file: str
    function: str
    #: None if it does not say. The field is newer than many solutions, which return their outputs.
    takes_destinations: bool | None = None
    #: None for Python.
    binding: str | None = None
    #: By the names of `compile_options`.
    flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def uses_cuda(self) -> bool:
        files = self.files.items()
        return bool(self.binding) and any(p.endswith(".cu") or _CUDA.search(t) for p, t in files)


def is_json(source: bytes) -> bool:
    return bool(_JSON.match(source.removeprefix(_BOM)))


def unpack(source: bytes) -> Solution | None:
    """None for a plain Python file, which is its own module. Raises InvalidRecord."""
    if is_json(source):
        return parse_solution(parse_json(source))
    source = source.removeprefix(_BOM)
    text = source.decode(errors="replace")
    if header := _BUNDLE.match(text):
        _, *parts = re.split(_FILE_LINE.format(header[1]), text[header.end() :])
        pairs = zip(parts[::2], parts[1::2], strict=True)
        sources = [{"path": path, "content": content} for path, content in pairs]
        return parse_solution({"spec": parse_json(header[2]), "sources": sources})
    if _PYTHON.search(source) or not _INCLUDES.search(source):
        return None
    name = "main.cu" if _CUDA.search(text) else "main.cpp"
    return Solution({name: text}, name, _ENTRY_POINT, binding=_likely_binding([text]))


def pack(record: Mapping[str, Any]) -> bytes:
    """What the store keeps of a solution's record: its one file, if that says all, or a bundle."""
    solution = parse_solution(record)
    entry = solution.files[solution.entry_file].encode()
    is_plain = len(solution.files) == 1 and solution.function == _ENTRY_POINT
    # Only the record can say that an optional parameter is meant for a buffer.
    is_plain = is_plain and not (solution.takes_destinations and _OPTIONAL_PARAMETERS.search(entry))
    if is_plain and not solution.binding and _is_plain_python(entry):
        return entry
    spec = {key: record["spec"][key] for key in _SPEC_KEYS if record["spec"].get(key) is not None}
    mark = "//" if solution.binding else "#"
    files = (f"\n{mark} mirror file: {path}\n{text}" for path, text in solution.files.items())
    bundle = f"{mark} mirror solution: {json.dumps(spec, sort_keys=True)}\n{''.join(files)}"
    if any(re.search(_FILE_LINE.format(mark), f"\n{text}\n") for text in solution.files.values()):
        raise InvalidRecord("one of its files has a line that starts with `mirror file:`")
    return bundle.encode()


def parse_solution(record: object) -> Solution:
    fields = Fields(record)
    spec, sources = fields.nested("spec"), fields.get("sources", list)
    if len(sources) > _MOST_FILES:
        raise InvalidRecord(f"sources has over {_MOST_FILES} files")
    files: dict[str, str] = {}
    for place, entry in enumerate(sources):
        source = Fields(entry, f"sources[{place}]")
        path = inside_path(source.get("path", str))
        if clash := next((other for other in files if _overlap(path, other)), None):
            raise InvalidRecord(f"sources has both {shown(clash)} and {shown(path)}")
        files[path] = source.get("content", str, "")
    file, _, function = spec.get("entry_point", str).partition("::")
    if not function.isidentifier():
        raise spec.refusal("entry_point", "FILE::FUNCTION")
    if not files.get(file := inside_path(file)):
        raise InvalidRecord(f"sources has no content for the entry point's file {shown(file)}")
    takes_destinations = spec.get("destination_passing_style", bool, None)
    if file.endswith(".py"):
        return Solution(files, file, function, takes_destinations)
    binding = spec.get("binding", str, None) or _likely_binding(list(files.values()))
    options = spec.nested("compile_options", {})
    has_options = spec.values.get("compile_options") is not None
    usual = {"cuda_cflags": _USUAL_CUDA_FLAGS} if has_options else {}
    flags = {name: options.texts(name, usual.get(name, ())) for name in _FLAGS}
    return Solution(files, file, function, takes_destinations, binding, flags)


def inside_path(text: str) -> str:
    """A path that stays inside the solution's own folder."""
    path = PurePosixPath(text)
    is_plain = path.parts and all(map(_PATH_PART.fullmatch, path.parts))
    if not is_plain or len(text) > _LONGEST_PATH:
        raise InvalidRecord(
            f"the path {shown(text)} is not a relative one of letters, digits and . _ + -"
        )
    return str(path)


def _overlap(first: str, second: str) -> bool:
    return f"{first}/".startswith(f"{second}/") or second.startswith(f"{first}/")


def _is_plain_python(source: bytes) -> bool:
    try:
        return unpack(source) is None
    except InvalidRecord:
        return False


def _likely_binding(texts: list[str]) -> str:
    """TVM-FFI is FlashInfer's default today, but its older solutions and all of SOL's use torch."""
    return TVM_FFI if any("TVM_FFI_DLL_EXPORT" in text for text in texts) else TORCH
