"""Runs a kernel over a benchmark report's own shapes. That never confirms the report's times."""

import re
import statistics
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mirror.db.store import Store
from mirror.kernels.problems.boards import RANKED
from mirror.kernels.problems.cases import describe_case
from mirror.readers.cells.code import read_source_file
from mirror.readers.directives import named_board
from mirror.results import SubmissionReport, Verification
from mirror.values.benchmarks import Benchmark
from mirror.values.errors import MirrorError
from mirror.values.orders import Order, Pool
from mirror.values.runs import CPU
from mirror.values.submissions import Submission
from mirror.verify.batch import record, verification_of
from mirror.verify.files import LONGEST_SIDE
from mirror.verify.plan import profile_for

MAX_SHAPES = 256

#: For rows that name their operation and size in words, as `vector_add (32M elements)` does.
_OPERATIONS = {
    "matmul_f32": r"mat.*mul.*?(?P<size>\d{1,9}) ?[x\N{MULTIPLICATION SIGN}] ?(?P=size)\)?$",
    "vectoradd_f32": r"add.*?\b(?<![.,])(?P<size>\d{1,9})(?P<scale>[KM]?) elements",
    "reduction_f32": r"(reduc|sum).*?\b(?<![.,])(?P<size>\d{1,9})(?P<scale>[KM]?) elements",
}
_SCALES = {"": 1, "K": 10**3, "M": 10**6}

_Case = Mapping[str, int]


def read_report_kernel(
    report: SubmissionReport, path: Path, board: str | None
) -> tuple[str, bytes]:
    """A kernel's board and source. One that does not fit the report is refused before it runs."""
    if report.benchmark is None:
        why = "was taken down" if report.tombstone else "is a kernel"
        raise MirrorError(f"{report.id} {why}. With --file, give a benchmark report's id or no id.")
    source = read_source_file(path)
    if path.suffix != ".py":
        raise MirrorError(f"{path} is imported before it runs, so its name must end in .py.")
    named = named_board(source)
    if named and board and named != board:
        raise MirrorError(f"{path} names the board {named}, but --board gives {board}.")
    fitting = [name for name in RANKED if _cases(report.benchmark, name)]
    if (board := board or named) not in fitting:
        problem = f"No row gives a case of {board}" if board else f"{path} needs --board"
        remedy = f"has shapes that fit {', '.join(fitting)}" if fitting else "fits no known board"
        raise MirrorError(f"{problem}. {report.id} {remedy}.")
    cases = [case for case, _ in _cases(report.benchmark, board).values()]
    if len(cases) > MAX_SHAPES:
        raise MirrorError(f"{report.id} has {len(cases):,} shapes. The limit is {MAX_SHAPES}.")
    for case in cases:
        if not all(0 < side <= LONGEST_SIDE for side in case.values()):
            problem = f"{report.id} has the shape ({describe_case(case)}), which cannot be run"
            raise MirrorError(f"{problem}. Sizes go from 1 to {LONGEST_SIDE:,}.")
    return board, source


def remeasure(
    store: Store, pool: Pool, report: SubmissionReport, kernel: Submission, source: bytes
) -> Verification:
    """Runs the kernel, and stores the run under the kernel with a reference to the report."""
    device, board = next(iter(pool.devices)), kernel.board
    cases = tuple(case for case, _ in _cases(report.benchmark, board).values())
    order = Order(device, board, source, profile_for(board, (), device), cases=cases)
    run = replace(pool.submit(order).result(), report=report.id)
    [result] = record(store, [kernel.id], run)
    return _beside_report(result, report.benchmark, board)


def remeasurements(store: Store, report_id: str, section: Benchmark) -> tuple[Verification, ...]:
    """Each stored run over this section's shapes, oldest first."""
    return tuple(
        _beside_report(verification_of(store, name, run), section, run.board)
        for name, run in store.runs_over(report_id)
    )


def _beside_report(result: Verification, section: Benchmark | None, board: str) -> Verification:
    reported = {name: ratio for name, (_, ratio) in _cases(section, board).items()}
    cases = tuple(replace(case, reported_ratio=reported.get(case.case)) for case in result.cases)
    ratios = [case.reported_ratio for case in cases if case.reported_ratio]
    is_whole = cases and len(ratios) == len(cases)
    caveats = [
        f"This run uses the shapes of {result.report}, but does not confirm its times: the "
        "report's kernel, baseline and machine may all differ from the ones used here."
    ]
    if result.device == CPU:
        caveats.append("A CPU runs only the board's small tests, and none of the report's shapes.")
    if board in _OPERATIONS:
        caveats.append("The report's elements were read as fp32, K as 1,000 and M as 1,000,000.")
    return replace(
        result,
        caveats=(*result.caveats, *caveats),
        cases=cases,
        reported_ratio=statistics.geometric_mean(ratios) if is_whole else None,
    )


def _cases(section: Benchmark | None, board: str) -> dict[str, tuple[_Case, float | None]]:
    """The shapes that fit the board, by name, each with its reported ratio."""
    found: dict[str, tuple[_Case, float | None]] = {}
    for row in section.rows if section else ():
        if case := _case(board, row.label, row.shape):
            # Two rows of one shape leave no single ratio to compare ours with.
            name = describe_case(case)
            found[name] = case, None if name in found else row.ratio
    return found


def _case(board: str, label: str, shape: _Case) -> _Case | None:
    if shape.keys() == RANKED[board][0].keys():
        return dict(shape)
    if board == "matmul_f32" and shape.keys() == set("mnk") and len(set(shape.values())) == 1:
        return {"size": shape["m"]}
    if board in _OPERATIONS and (said := re.search(_OPERATIONS[board], label[:200], re.IGNORECASE)):
        return {"size": int(said["size"]) * _SCALES[said.groupdict().get("scale", "").upper()]}
    return None
