"""The pages of a benchmark report's section, and of two side by side."""

import math
from collections.abc import Mapping, Sequence

from starlette.responses import Response

from mirror.api import Mirror
from mirror.kernels.problems.cases import parse_case
from mirror.results import SubmissionReport, Verification
from mirror.values.benchmarks import Benchmark, BenchmarkChange
from mirror.web.highlighting import listing
from mirror.web.plots import Plot
from mirror.web.ratio_plots import ratios_plot
from mirror.web.rendering import render

_MOST_RUNS = 5


def section_page(mirror: Mirror, report: SubmissionReport, section: Benchmark) -> Response:
    rows = sorted((row for row in section.rows if row.ratio), key=lambda row: _work(row.shape))
    cited = {row.line for row in section.rows}
    return render(
        "benchmark.html",
        report=report,
        section=section,
        plot=ratios_plot([row.label for row in rows], {"": [row.ratio for row in rows]}),
        runs=[(run, _run_plot(run)) for run in report.remeasurements[-_MOST_RUNS:][::-1]],
        cited=cited,
        listing=listing(mirror.source(report.id), cited, is_code=False),
    )


def change_plots(change: BenchmarkChange) -> dict[str, Plot | None]:
    labels = [shape.label for shape in change.shapes]
    old = [shape.old_ratio for shape in change.shapes]
    new = [shape.new_ratio for shape in change.shapes]
    return {
        "speedups": ratios_plot(labels, {"": [shape.speedup for shape in change.shapes]}),
        "ratios": ratios_plot(labels, {"hollow": old, "": new}),
    }


def _run_plot(result: Verification) -> Plot | None:
    cases = sorted(result.cases, key=lambda case: _work(parse_case(case.case)))
    series: dict[str, Sequence[float | None]] = {
        "hollow": [case.reported_ratio for case in cases],
        "": [case.ratio for case in cases],
    }
    return ratios_plot([case.case for case in cases], series)


def _work(shape: Mapping[str, int]) -> int:
    return math.prod(shape.values())
