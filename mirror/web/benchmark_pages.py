"""The pages of a benchmark report's section, and of two side by side."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from starlette.responses import Response

from mirror.api import Mirror
from mirror.kernels.problems.cases import parse_case
from mirror.results import SubmissionReport, Verification
from mirror.values.benchmarks import Benchmark, BenchmarkChange, Support
from mirror.web.browser import Browser
from mirror.web.highlighting import listing
from mirror.web.plots import Plot
from mirror.web.ratio_plots import ratios_plot
from mirror.web.rendering import render

_MOST_RUNS = 5
#: The worst first.
_MEANINGS = {
    Support.CONTRADICTED: "it disagrees with a cited file, with its own row or with the GPU's peak",
    Support.TRACED: "a profiler file that the report cites gives it",
    Support.CONFIRMED: "it follows from other numbers in its own file, which may all be wrong",
    Support.NOT_TRACED: "nothing here can check it, which does not suggest that it is wrong",
}


def section_page(
    mirror: Mirror, browser: Browser, report: SubmissionReport, section: Benchmark
) -> Response:
    rows = sorted((row for row in section.rows if row.ratio), key=lambda row: _work(row.shape))
    cited = {row.line for row in section.rows}
    return render(
        "benchmark.html",
        report=report,
        section=section,
        sections=browser.sections(report.id),
        meanings=_MEANINGS,
        left_out=sum(row.ratio is None and row.is_contradicted for row in section.rows),
        files=browser.profiles(report.id),
        cited_files=_cited_files(section),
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


def _cited_files(section: Benchmark) -> dict[str, str]:
    """Their digests, by the name that reasons give them. One that two files share is left out."""
    files = {(row.file, row.file_digest) for row in section.supporting if row.file_digest}
    names = Counter(name for name, _ in files)
    return {name: digest for name, digest in files if names[name] == 1}


def _run_plot(result: Verification) -> Plot | None:
    cases = sorted(result.cases, key=lambda case: _work(parse_case(case.case)))
    series: dict[str, Sequence[float | None]] = {
        "hollow": [case.reported_ratio for case in cases],
        "": [case.ratio for case in cases],
    }
    return ratios_plot([case.case for case in cases], series)


def _work(shape: Mapping[str, int]) -> int:
    return math.prod(shape.values())
