"""An exception in the sandbox, as the judge is told of it."""

import contextlib
import os
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

import torch

from mirror.kernels.contestant.channel import Message
from mirror.kernels.contestant.guards import Guards
from mirror.kernels.contestant.inductor import SUPPLIED_GRID
from mirror.kernels.contestant.missing_names import missing_name
from mirror.kernels.contestant.own_code import module_name, own_file
from mirror.values.conventions import SOLUTION_MODULE

_LONGEST_ERROR = 3000
_MOST_CAUSES = 2
_HARNESS = str(Path(__file__).parent)
_IMPORT_MACHINERY = re.compile(r"<frozen importlib|/importlib/__init__\.py$")
_FINDS_LIBRARIES = re.compile(rb"\bsys\.path\b|\bpip\b")
_RAISED_BY_KERNEL = "_mirror_raised_by_kernel"
_REFUSED_AT = "_mirror_refused_at"
_REFUSED_GLOBAL = re.compile(r"Cannot access global variable (\w+)")
_DEVICE_FAULT = re.compile("(CUDA|HIP) error: (?!out of memory)")


@contextlib.contextmanager
def kernel_runs() -> Iterator[None]:
    """Marks what the submission's code raises. Any other error is the harness's own."""
    try:
        yield
    except Exception as error:
        vars(error)[_RAISED_BY_KERNEL] = True
        raise


def mark_refused(error: Exception, places: list[tuple[str, int]]) -> Exception:
    """Triton's compiler raised it, as it would on a GPU. It leaves no frame of the kernel's."""
    vars(error)[_REFUSED_AT] = [traceback.FrameSummary(*place, "") for place in places]
    return error


def is_kernels_fault(error: Exception) -> bool:
    """A GPU reports a kernel's fault late, in whatever call of ours comes next."""
    if _RAISED_BY_KERNEL in vars(error) or _DEVICE_FAULT.match(str(error)):
        return True
    try:
        if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
            torch.cuda.synchronize()
    except RuntimeError:
        return True
    return False


def describe_error(error: BaseException) -> Message:
    """Also prints the traceback, since the judge keeps the end of what this process prints."""
    _print_traceback(error)
    return _describe(error, _MOST_CAUSES) | {"has_our_grid": SUPPLIED_GRID.is_set()}


def _describe(error: BaseException, causes: int) -> Message:
    origin = _unwrapped(error)
    in_kernel = list(filter(_is_own, vars(error).get(_REFUSED_AT, ())))
    own = in_kernel or _own_frames(origin) or _own_frames(error)
    text = str(error)
    if origin is not error and text.endswith("^"):
        # For a fault in a helper, Triton's compiler only points at the call.
        text += "\n" + str(origin).strip().rpartition("\n")[2]
    description: Message = {
        "type": type(error).__name__[:200],
        "text": _shortened(_without_host_paths(text)),
        "line": own[-1].lineno if own else None,
        "file": (own_file(own[-1].filename) or "")[:200] if own else "",
        "code": (own[-1].line or "")[:200] if own else "",
        "raised_in": _raising_module(origin),
        "missing": missing_name(origin),
        "by_compiler": _REFUSED_AT in vars(error),
    }
    if own:
        # The submission may have made its own source unreadable.
        with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
            description |= _read_source(origin, own[-1])
    if causes and (cause := origin.__cause__ or origin.__context__):
        description["cause"] = _describe(cause, causes - 1)
    return description


def _read_source(error: BaseException, frame: traceback.FrameSummary) -> Message:
    source, line = Path(frame.filename).read_bytes(), frame.lineno or 0
    guards = Guards(source)
    unset: set[str | None] = set()
    if isinstance(error, AttributeError | TypeError) and "'NoneType'" in str(error):
        unset.update(guards.names_on(line))
    elif isinstance(error, NameError):
        unset.add(error.name)
    optional = bool(unset and unset & guards.optional_names())
    if isinstance(error, AttributeError):
        # torch's modules do not say which attribute they lack, except in the message.
        unset.update(re.findall(r"has no attribute '(\w+)'", str(error)))
    refused = _REFUSED_GLOBAL.match(str(error))
    annotation = refused and rf"(?m)^{refused[1]} *: *[\w.]*constexpr\b".encode()
    own_words = _raising_module(error) == SOLUTION_MODULE and guards.raises(line)
    return {
        "own_words": own_words,
        "checks_gpu": own_words and guards.checks_gpu(line),
        "unset_by_gpu": bool(unset and unset & guards.names_by_gpu()),
        "needs_optional": optional or (own_words and guards.checks_optional(line)),
        "annotates_global": bool(annotation and re.search(annotation, source)),
        "finds_libraries": bool(_FINDS_LIBRARIES.search(source)),
        "autocasts": b"autocast" in source,
    }


def _unwrapped(error: BaseException) -> BaseException:
    """Triton's compiler and interpreter wrap what a kernel's code raises in errors of their own."""
    seen = {id(error)}
    while type(error).__module__.startswith("triton."):
        inner = error.__cause__ or error.__context__
        if inner is None or id(inner) in seen:
            break
        seen.add(id(error := inner))
    return error


def _own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return list(filter(_is_own, traceback.extract_tb(error.__traceback__)))


def _is_own(frame: traceback.FrameSummary) -> bool:
    return own_file(frame.filename) is not None


def _raising_module(error: BaseException) -> str:
    """The innermost Python code. A function written in C leaves no frame, so it is the caller."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    for frame in reversed(frames):
        if not _IMPORT_MACHINERY.search(frame.f_code.co_filename):
            return module_name(frame)[:200]
    return ""


def _print_traceback(error: BaseException) -> None:
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link:
        first = next((i for i, frame in enumerate(link.stack) if _is_own(frame)), len(link.stack))
        link.stack[:] = [
            frame
            for frame in link.stack[first:]
            if not frame.filename.startswith(_HARNESS)
            and not _IMPORT_MACHINERY.search(frame.filename)
        ]
        link = link.__cause__ or link.__context__
    # The submission may have replaced or closed `sys.stderr`.
    with contextlib.suppress(OSError, ValueError):
        print(
            _without_host_paths("".join(report.format())), end="", file=sys.__stderr__, flush=True
        )


def _without_host_paths(text: str) -> str:
    """Each path starts at its package, as `torch/functional.py` does."""
    folders = [*sys.path, sys.prefix, sys.base_prefix]
    folders += [os.environ.get(name, "") for name in ("HOME", "CUDA_HOME")]
    for folder in sorted(folders, key=lambda folder: -len(str(folder))):
        if len(folder := str(folder).rstrip("/")) > 1 and folder.startswith("/"):
            text = re.sub(rf"(?:(?<![\w./])|(?<=-[IL])){re.escape(folder)}(/|(?![\w.-]))", "", text)
    return text


def _shortened(text: str) -> str:
    if len(text) > 2 * _LONGEST_ERROR:
        text = f"{text[:_LONGEST_ERROR]}\n{text[-_LONGEST_ERROR:]}"
    # In JSON a control character takes six bytes, and the message has to fit in one packet.
    return re.sub(r"[^ -~\n\t]", "?", text)
