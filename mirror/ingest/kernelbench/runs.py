"""A run folder: solutions that are named by level, problem and sample, and their results."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mirror.db.projects import path_text
from mirror.identity.ids import digest_id
from mirror.ingest.kernelbench.checkout import PROBLEMS, Checkout
from mirror.ingest.kernelbench.results import RESULTS, read_results
from mirror.output.text import count, listed
from mirror.readers.cells.claims import MILLISECONDS, with_speedups
from mirror.readers.cells.code import read_source_file
from mirror.readers.records import BadRow, Item, Note, Record, Settings
from mirror.readers.solutions import Credit, solution_record
from mirror.values.claims import Claim
from mirror.values.errors import MirrorError
from mirror.values.gpus import product
from mirror.values.submissions import Content, Copy

_SOLUTION = re.compile(r"level_([0-9]{1,6})_problem_([0-9]{1,6})_sample_([0-9]{1,6})_kernel\.py")
_SETTINGS = "generation_config.yaml"
_LOW_PRECISION = re.compile(rb"""(?m)^\W*precision: *['"]?(fp16|bf16)""")
_MOST_NAMED = 3


def find_runs(files: Iterable[Path]) -> list["RunFolder"]:
    """Solutions with neither results nor problems are left to be read as plain files."""
    folders = defaultdict(list)
    for file in files:
        # A link could expose any private file.
        if _SOLUTION.fullmatch(file.name) and not file.is_symlink():
            folders[file.parent].append(file)
    found = ((folder, paths, Checkout.around(folder)) for folder, paths in folders.items())
    return [RunFolder(*run) for run in found if run[2] or (run[0] / RESULTS).is_file()]


class RunFolder:
    def __init__(self, folder: Path, paths: Sequence[Path], checkout: Checkout | None) -> None:
        self._folder, self.paths, self._checkout = folder, paths, checkout
        self.name, self.size, self.position = path_text(folder), len(paths), 0
        #: The GPUs on which a time has no baseline.
        self._without_baseline: set[str] = set()

    def read(self, settings: Settings) -> Iterator[Item]:
        if (checkout := self._checkout) is None:
            raise MirrorError(
                f"{self.name} is a run of KernelBench, but its problems are missing: no folder "
                f"above it has {PROBLEMS}/level*/. Put it in runs/ of the checkout that it was "
                "made with, since the problems differ between versions. To import only the "
                "solutions, name their files."
            )
        path = self._folder / RESULTS
        results = read_results(path, checkout.profile) if path.is_file() else {}
        levels = Counter(_numbers(path)[1:] for path in self.paths)
        precision = self._low_precision()
        for path in self.paths:
            self.position += 1
            key = _numbers(path)[1:]
            claims = results.get(key, []) if levels[key] == 1 else []
            try:
                yield path_text(path), 0, self._record(checkout, path, claims, precision, settings)
            except (BadRow, MirrorError) as error:
                yield path_text(path), 0, BadRow(str(error).rstrip("."))
        for text in self._notes([levels[key] for key in results], precision):
            yield self.name, 0, Note(text)

    def _record(
        self,
        checkout: Checkout,
        path: Path,
        results: Sequence[Claim],
        precision: str | None,
        settings: Settings,
    ) -> Record:
        level, number, _ = _numbers(path)
        reference = checkout.problem(level, number)
        if not ((code := read_source_file(path)) or results):
            raise BadRow("the file is empty")
        claims: list[Claim] = []
        for result in results:
            figures = []
            if result.seconds and result.passed and result.gpu and not precision:
                baselines = checkout.baselines(level, reference.name, result.gpu)
                ours = result.seconds * MILLISECONDS
                figures = [(baseline.value, theirs / ours) for baseline, theirs in baselines]
                self._without_baseline |= set() if figures else {result.gpu}
            gpu = product(result.gpu) or settings.given.gpu
            claims += with_speedups(replace(result, gpu=gpu), figures)
        # The checkout's licence is that of the problems, and not of what a model wrote for them.
        origin, terms = settings.attribution.of_row(looks_like_kernelbot=False)
        folder = self._folder.resolve()
        copies = (Copy(path_text(folder), path.name),)
        credit = Credit(origin, terms, path_text(Path(folder.name)), copies)
        record = solution_record(reference, code, credit, claims, path.name, path.name)
        return _without_problem(record, precision) if precision else record

    def _low_precision(self) -> str | None:
        path = self._folder / _SETTINGS
        found = _LOW_PRECISION.search(read_source_file(path)) if path.is_file() else None
        return found[1].decode() if found else None

    def _notes(self, files_of_results: Sequence[int], precision: str | None) -> Iterator[str]:
        if not (self._folder / RESULTS).is_file():
            yield f"has no {RESULTS}, so its solutions have no claims"
        if lost := files_of_results.count(0):
            yield f"has {count(lost, 'result')} with no solution's file, left out"
        if mixed := sum(files > 1 for files in files_of_results):
            yield (
                f"has {count(mixed, 'result')} that may be of several levels, left out. "
                "Keep each level in a folder of its own"
            )
        if precision:
            yield (
                f"was made for {precision}, to which KernelBench casts each problem. mirror does "
                "not, so these solutions are stored without their problems and cannot be run"
            )
        if gpus := sorted(self._without_baseline):
            yield (
                f"has times with no speed-up, because results/timing does not have exactly one "
                f"baseline for their problem on {listed(gpus, _MOST_NAMED)}"
            )


def _numbers(path: Path) -> tuple[int, ...]:
    """Its level, problem and sample."""
    return tuple(map(int, re.findall("[0-9]+", path.name)))


def _without_problem(record: Record, precision: str) -> Record:
    """In fp32, a right solution for half precision would fail, and its time would mean nothing."""
    old = record.submission
    board = f"{old.board}-{precision}"
    name = digest_id(old.origin, board, (old.source or Content.of(old.id.encode())).digest)
    bare = replace(old, id=name, board=board, reference=None, dialect=None)
    return replace(record, submission=bare, reference=None)
