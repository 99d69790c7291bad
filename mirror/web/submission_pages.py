"""A submission's page, its exact bytes, its related files, and what changed from another."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from mirror.api import Mirror
from mirror.compliance.policy import USES, Policy
from mirror.identity.boards import operation
from mirror.kernels.problems.boards import VERSIONS
from mirror.results import PolicyVerdict, RunReport, SubmissionReport
from mirror.values.gpus import find_gpu
from mirror.values.runs import CaseTiming
from mirror.verify.grounds import grounds
from mirror.web.access import find_report, opened
from mirror.web.benchmark_pages import change_plots, section_page
from mirror.web.concerns import concerns, deciding_run, other_grounds
from mirror.web.highlighting import listing
from mirror.web.matches import matches
from mirror.web.parameters import takes
from mirror.web.plots import Plot, samples_plot
from mirror.web.ranked_times import headline, headline_speedup, ranked_times
from mirror.web.related_files import RelatedFile, Role
from mirror.web.rendering import render
from mirror.web.timed import what_was_timed
from mirror.web.triton_defaults import left_to_triton

_MOST_RUNS = 10
_POLICIES = [replace(Policy.load("permissive"), use=(use,)) for use in USES]


def submission_page(request: Request) -> Response:
    with opened(request) as (mirror, browser):
        report = find_report(mirror, request.path_params["reference"])
        if report.benchmark:
            return section_page(mirror, browser, report, report.benchmark)
        if report.tombstone and browser.sections(report.id) is not None:
            return render("benchmark_gone.html", HTTPStatus.GONE, report=report)
        source = _source(mirror, report)
        previous = mirror.show(report.previous) if report.previous else None
        cited = _cited_lines(report)
        times = ranked_times(browser, report)
        gpus = [*dict.fromkeys(_claimed_gpus(report))]
        return render(
            "submission.html",
            HTTPStatus.GONE if report.tombstone else HTTPStatus.OK,
            report=report,
            host=str(request.base_url).rstrip("/"),
            concerns=concerns(report),
            grounds=grounds(report),
            other_grounds=other_grounds(report),
            deciding=deciding_run(report),
            timed=what_was_timed(report),
            can_verify=source is not None and bool(report.reference or report.board in VERSIONS),
            speedup=headline_speedup(report),
            times=times,
            headline=headline(browser, report.id, times),
            runs=[(run, list(_plots(report, run))) for run in reversed(report.runs[-_MOST_RUNS:])],
            uncounted_runs=report.uncounted_runs[-_MOST_RUNS:][::-1],
            gpus=gpus,
            architectures=sorted({gpu.architecture for gpu in map(find_gpu, gpus) if gpu}),
            dtypes=operation(report.board).dtypes,
            decisions=list(_decisions(mirror, report)),
            unset=_unset(mirror, report, previous),
            cited=cited,
            listing=None if source is None else listing(source, cited),
            matches=list(matches(mirror, browser, report, source or b"")),
            previous=previous,
            comparison=previous and mirror.diff(previous.id, report.id),
        )


def raw_source(request: Request) -> Response:
    with opened(request) as (mirror, _):
        report = _still_there(find_report(mirror, request.path_params["reference"]))
        if report.source is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, f"No source is mirrored for {report.id}.")
        return PlainTextResponse(mirror.source(report.id))


def file_page(request: Request) -> Response:
    report, file = _find_file(request)
    lines = listing(file.content, is_code=file.role is not Role.PROFILE)
    return render("file.html", report=report, file=file, listing=lines)


def raw_file(request: Request) -> Response:
    return PlainTextResponse(_find_file(request)[1].content)


@takes("against")
def diff_page(request: Request) -> Response:
    with opened(request) as (mirror, _):
        new = _still_there(find_report(mirror, request.path_params["reference"]))
        typed = request.query_params.get("against", "").strip()
        page = partial(render, "diff.html", new=new, typed=typed, refusal=None, comparison=None)
        if not (against := typed or new.previous):
            return page()
        try:
            old = _still_there(find_report(mirror, against))
        except HTTPException as error:
            # The form stays, with what was typed in it.
            return page(error.status_code, refusal=error.detail)
        comparison = mirror.diff(old.id, new.id)
        sides = [(side, concerns(side), next(_decisions(mirror, side))) for side in (old, new)]
        return page(
            old=old,
            sides=sides,
            unset=_unset(mirror, old, new),
            comparison=comparison,
            plots=comparison.benchmark and change_plots(comparison.benchmark),
        )


def _find_file(request: Request) -> tuple[SubmissionReport, RelatedFile]:
    with opened(request) as (mirror, browser):
        report = _still_there(find_report(mirror, request.path_params["reference"]))
        file = browser.related_file(report, f"sha256:{request.path_params['digest']}")
    if file is None:
        said = f"{report.id} rests on no file with this digest, or the file was taken down."
        raise HTTPException(HTTPStatus.NOT_FOUND, said)
    return report, file


def _source(mirror: Mirror, report: SubmissionReport) -> bytes | None:
    return mirror.source(report.id) if report.source else None


def _decisions(mirror: Mirror, report: SubmissionReport) -> Iterator[PolicyVerdict]:
    return (next(mirror.audit_policy(policy, report.id)).policy for policy in _POLICIES)


def _unset(mirror: Mirror, *reports: SubmissionReport | None) -> dict[str, list[str]]:
    return {one.id: left_to_triton(one, _source(mirror, one)) for one in reports if one}


def _still_there(report: SubmissionReport) -> SubmissionReport:
    if report.tombstone:
        said = f"The source of {report.id} was taken down on {report.tombstone.date:%Y-%m-%d}."
        raise HTTPException(HTTPStatus.GONE, said)
    return report


def _claimed_gpus(report: SubmissionReport) -> Iterator[str]:
    yield from (time.gpu for time in report.measurements if time.gpu and time.origin == "reported")
    yield from (claim.gpu for claim in report.untimed_claims if claim.gpu)


def _cited_lines(report: SubmissionReport) -> set[int]:
    return {
        *(technique.line for technique in report.techniques),
        *(effect.line for effect in report.import_effects),
        *(sign.line for sign in report.signs),
        *(config.line for config in report.configs),
        *(statement.line for statement in report.license.statements),
    }


def _plots(report: SubmissionReport, run: RunReport) -> Iterator[tuple[CaseTiming, Plot]]:
    # A score over several cases, or one timed another way, cannot be compared with these samples.
    is_comparable = len(run.timings) == 1 and any(
        (time.origin, time.seconds, time.profile) == ("reported", run.reported_seconds, run.profile)
        for time in report.measurements
    )
    for timing in run.timings:
        if timing.samples and not run.report:
            yield timing, samples_plot(timing, run.reported_seconds if is_comparable else None)


routes = [
    Route("/implementations/{reference}", submission_page),
    Route("/implementations/{reference}/raw", raw_source),
    Route("/implementations/{reference}/diff", diff_page),
    Route("/implementations/{reference}/files/{digest}", file_page),
    Route("/implementations/{reference}/files/{digest}/raw", raw_file),
]
