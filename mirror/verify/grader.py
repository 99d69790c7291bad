"""Grade solutions as they come, for a training loop. Nothing is stored."""

import os
import re
import threading
import weakref
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self

from mirror.kernels.runner.lasting_pool import LastingPool
from mirror.readers.cells.code import MAX_SOURCE_BYTES, read_start
from mirror.readers.definitions import read_solution
from mirror.results import Verification
from mirror.values.errors import MirrorError
from mirror.values.orders import Fleet, Pool, RunOptions
from mirror.values.references import Reference
from mirror.values.runs import CPU, Run
from mirror.verify.files import KernelFile, kernel_for
from mirror.verify.pools import open_pool
from mirror.verify.references import ReferenceLike, read_reference

_CLOSED = "This Grader has been closed. Open a new one."
# No problem in Python fits on one line, but a definition in JSON may.
_TEXT = re.compile(r"\A[\s\ufeff]*\{|[\n\r\0]")
_TOO_LONG = f"its source is over the limit of {MAX_SOURCE_BYTES >> 20} MiB"


class Grader:
    """Keeps its workers warm until it is closed. Any number of threads may call `grade`."""

    def __init__(self, options: RunOptions | None = None, fleet: Fleet | None = None) -> None:
        self._owner = os.getpid()
        self._pool = open_pool(options, fleet, partial(LastingPool, private=()))
        self._close = weakref.finalize(self, _close, self._pool, self._owner)
        self._choosing = threading.Lock()
        self._under_way: Counter[str] = Counter()

    def __enter__(self) -> Self:
        self._check_usable()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise MirrorError("A Grader cannot be copied or sent to another process. Use threads.")

    def close(self) -> None:
        """Ends every process and removes every folder. A `grade` that is under way raises."""
        self._close()

    def grade(
        self,
        source: str | bytes | os.PathLike[str],
        reference: ReferenceLike | bytes | None = None,
        *,
        board: str | None = None,
        baselines: Sequence[str] = (),
        cases: Sequence[str] = (),
    ) -> Verification:
        """Whatever the solution is or does, the result is a verdict.

        A string as `source` is always code, since a model must not be able to name a file. A string
        as `reference` is a path if it is one line and no JSON, and otherwise the problem's text.
        """
        self._check_usable()
        if reference is None and not board:
            raise MirrorError("Give `grade` the problem, as either `reference` or `board`.")
        if board is not None and not isinstance(board, str):
            raise MirrorError(f"A board is named by a str, not {type(board).__name__}.")
        baselines, cases = _texts(baselines, "baselines", "eager"), _texts(cases, "cases", "n=8")
        problem = None if reference is None else _read_problem(reference)
        path = Path(source) if isinstance(source, os.PathLike) else None
        code = _read_file(path, problem) if path else _code_in(source)
        kernel = kernel_for(code, board, cases, problem, baselines, path)
        return kernel.verification(self._run(kernel))

    def _run(self, kernel: KernelFile) -> Run:
        with self._device() as device:
            if len(kernel.source) > MAX_SOURCE_BYTES:
                return Run.not_made(kernel.board, None, _TOO_LONG, device)
            try:
                return self._pool.submit(kernel.order(device)).result()
            except Exception:
                self._check_usable()  # Each pool fails in its own way when it is closed.
                raise

    @contextmanager
    def _device(self) -> Iterator[str]:
        """The kind of GPU that is least busy. A fleet's CPUs are used only if it has no GPU."""
        slots = self._pool.devices
        names = [name for name in slots if name != CPU] or [CPU]
        with self._choosing:
            device = min(names, key=lambda name: self._under_way[name] / slots[name])
            self._under_way[device] += 1
        try:
            yield device
        finally:
            with self._choosing:
                self._under_way[device] -= 1

    def _check_usable(self) -> None:
        if os.getpid() != self._owner:
            raise MirrorError("A Grader works only in the process that opened it. Use threads.")
        if not self._close.alive:
            raise MirrorError(_CLOSED) from None


def _close(pool: Pool, owner: int) -> None:
    """A forked child, such as a data loader's, must not end its parent's workers."""
    if os.getpid() == owner:
        pool.close()


def _read_file(path: Path, problem: Reference | None) -> bytes:
    """A file that is too long, or no valid record, is the solution's fault and gets a verdict."""
    if problem and problem.is_definition:
        with suppress(MirrorError):
            return read_solution(path)
    return read_start(path, MAX_SOURCE_BYTES + 1)


def _code_in(source: object) -> bytes:
    if isinstance(source, str | bytes | bytearray):
        return _encoded(source)
    raise MirrorError(f"A solution is a str, bytes or a Path, not {type(source).__name__}.")


def _texts(given: object, name: str, example: str) -> list[str]:
    texts = [given] if isinstance(given, str) else given or []
    if isinstance(texts, Iterable) and not isinstance(texts, Mapping):
        items = list(texts)
        if all(isinstance(item, str) for item in items):
            return items
    raise MirrorError(f"`{name}` is a list of strings, such as [{example!r}].")


def _read_problem(given: object) -> Reference:
    if isinstance(given, str | bytes) and not given.strip():
        raise MirrorError("The reference is empty.")
    if isinstance(given, bytes) or (isinstance(given, str) and _TEXT.search(given)):
        text = _encoded(given)
        bare = text.removeprefix(BOM_UTF8).lstrip()
        given = Reference("problem", bare if bare.startswith(b"{") else text)
    if not isinstance(given, Reference | str | os.PathLike):
        kind = type(given).__name__
        raise MirrorError(f"A reference is a problem's text, its path or a Reference, not {kind}.")
    return read_reference(given)


def _encoded(text: str | bytes | bytearray) -> bytes:
    """Half of a surrogate pair, which a tokenizer can leave, becomes bytes that Python refuses."""
    return text.encode(errors="surrogatepass") if isinstance(text, str) else bytes(text)
