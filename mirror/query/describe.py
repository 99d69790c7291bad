"""The report on a stored submission. Its verdicts are computed from the facts on every call."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from mirror.analyzers import licenses, techniques
from mirror.audit.licenses import curations_of, license_verdict
from mirror.audit.provenance import NOT_ANALYZED, Tracer
from mirror.db.store import Store
from mirror.kernels.problems.floor import claim_floor, is_impossible
from mirror.query.claimed_speedups import claimed_speedups
from mirror.query.measurements import measured, reported
from mirror.ranking.rulings import overall, rule
from mirror.receipts.vouchers import Vouched, vouched_runs
from mirror.reports.remeasure import remeasurements
from mirror.results import (
    ClaimAudit,
    IntegrityAudit,
    ProvenanceAudit,
    RunReport,
    SourceFile,
    SubmissionReport,
)
from mirror.values.benchmarks import Benchmark
from mirror.values.claims import Claim
from mirror.values.errors import DamagedError
from mirror.values.evidence import Evidence
from mirror.values.receipts import Trust
from mirror.values.submissions import Submission
from mirror.values.techniques import TechniqueReport
from mirror.values.timing import format_seconds
from mirror.verify.evidence import (
    assess,
    contributions,
    decisive_runs,
    failures,
    is_current,
    reported_speedup,
    submission_evidence,
)
from mirror.verify.outcomes import deciding_outcome
from mirror.verify.speedups import speedups


def claim_problems(
    store: Store,
    chosen: Iterable[Submission],
    on_figures: Callable[[Mapping[str, int]], None] | None = None,
) -> Iterator[ClaimAudit]:
    for submission in chosen:
        try:
            benchmark = _benchmark(store, submission)
        except DamagedError as error:
            benchmark = None
            yield ClaimAudit(submission.id, f"The report could not be checked. {error}")
        if benchmark:
            from mirror.reports.stored import findings

            if on_figures:
                on_figures(benchmark.counts)
            yield from findings(submission.id, benchmark)
        yield from _impossible_times(store, submission)


def _impossible_times(store: Store, submission: Submission) -> Iterator[ClaimAudit]:
    for claim in store.submissions.claims(submission.id):
        subject = f"case ({claim.case})" if claim.case else "the score"
        subject += f" on {claim.gpu}" if claim.gpu else ""
        if claim.invalid_time and claim.passed is not False:
            yield ClaimAudit(submission.id, f"{claim.invalid_time} for {subject} is not a time")
        elif claim.seconds and is_impossible(submission.board, claim):
            time, floor = map(format_seconds, (claim.seconds, claim_floor(submission.board, claim)))
            yield ClaimAudit(submission.id, f"{time} for {subject} is under the floor of {floor}")


def count_figures(store: Store, chosen: Iterable[Submission]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for submission in chosen:
        if benchmark := _benchmark(store, submission):
            counts.update(benchmark.counts)
    return dict(counts)


def damage(store: Store, chosen: Iterable[Submission] | None) -> Iterator[IntegrityAudit]:
    if chosen is None:
        from mirror.receipts.acceptance import damaged_receipts

        yield from (IntegrityAudit(*found) for found in store.integrity.of_store())
        yield from (IntegrityAudit(*found) for found in store.attachments.damage())
        yield from damaged_receipts(store)
    for submission in chosen or ():
        source = submission.source
        if source and (problem := store.integrity.of_source(source.digest, source.size)):
            yield IntegrityAudit(submission.id, problem)
        try:
            store.reference(submission)
        except DamagedError as error:
            yield IntegrityAudit(submission.id, f"Its problem is damaged. {error}")
        if source and submission.section:
            found = store.attachments.damage(source.digest)
            yield from (IntegrityAudit(name, why) for name, why in found if name == submission.id)


def describe(store: Store, submission: Submission) -> SubmissionReport:
    known = store.submissions.known([submission.id])[submission.id]
    claims, vouched = known.claims, vouched_runs(store, submission.id)
    runs = [entry.run for entry in vouched if entry.counts]
    revisions = store.submissions.revisions(submission.id)
    # Evidence is weighed by key, so a run counts once for each trusted key that signed it.
    counted = [
        replace(entry.run, key=store.keys.counts_as(voucher))
        for entry in vouched
        for voucher in entry.vouchers
        if voucher.trust is Trust.TRUSTED
    ]
    evidence = submission_evidence(claims, counted)
    given_by, decisive = contributions(claims, counted), decisive_runs(counted)

    def run_report(entry: Vouched) -> RunReport:
        return _run_report(entry, claims, is_current(entry.run, decisive), given_by(entry.run))

    source, taken_down = submission.source, submission.taken_down
    provenance = Tracer(store).trace(submission)
    found, problem = TechniqueReport(), None
    if source and submission.has_kernel:
        found = stored_techniques(store, source.digest)
        problem = _analysis_problem(store, source.digest, found, provenance)
    benchmark, ruled = _benchmark(store, submission), rule(submission, claims)
    return SubmissionReport(
        id=submission.id,
        origin=submission.origin,
        board=submission.board,
        board_inferred_from=submission.board_inferred_from,
        problem=submission.problem,
        dialect=submission.dialect,
        reference=None if taken_down else submission.reference,
        claimed_speedups=tuple(claimed_speedups(claims, counted)),
        author=submission.author,
        submitted=submission.submitted,
        revision_digest=revisions[0].digest if revisions else None,
        revisions=tuple(revisions),
        previous=store.submissions.previous(submission),
        next=store.submissions.next(submission),
        imported=store.submissions.imported(submission.id),
        evidence=evidence.level,
        disputed=evidence.disputed,
        failures=failures(counted),
        outcome=deciding_outcome(claims, counted),
        columns=store.columns.of(submission.id),
        source=(
            SourceFile(
                source.digest, source.size, submission.file_name, store.sources.ref(submission)
            )
            if source
            else None
        ),
        license=license_verdict(store, submission, provenance.origins),
        techniques=found.techniques,
        languages=found.languages,
        import_effects=found.import_effects,
        configs=found.configs,
        signs=found.signs,
        own_kernel=found.own_kernel,
        signs_problem=found.signs_problem,
        analysis_problem=problem,
        measurements=(
            *reported(store, submission, ruled, counted),
            *measured(store, submission, runs),
        ),
        untimed_claims=tuple(claim for claim in claims if claim.seconds is None),
        runs=tuple(run_report(entry) for entry in vouched if entry.counts),
        uncounted_runs=tuple(run_report(entry) for entry in vouched if not entry.counts),
        copies=tuple(known.copies),
        listings=tuple(known.listings),
        origins=provenance.origins,
        common_share=provenance.common_share,
        curations=tuple(curations_of(store, submission, provenance.origins)),
        tombstone=store.takedowns.tombstone(taken_down) if taken_down else None,
        benchmark=benchmark,
        remeasurements=remeasurements(store, submission.id, benchmark) if benchmark else (),
        **overall(ruled).fields,
    )


def stored_techniques(store: Store, digest: str) -> TechniqueReport:
    stored = store.findings.techniques(digest, techniques.RULES_VERSION)
    return stored or TechniqueReport.unread(NOT_ANALYZED)


def _benchmark(store: Store, submission: Submission) -> Benchmark | None:
    if submission.section is None:
        return None
    # Imported here, because the report parsers load slowly and most stores have no reports.
    from mirror.reports.stored import benchmark_of

    return benchmark_of(store, submission)


def _analysis_problem(
    store: Store, digest: str, found: TechniqueReport, provenance: ProvenanceAudit
) -> str | None:
    stated = store.findings.license_statements(digest)
    unread: str | None = NOT_ANALYZED
    if stated and stated.rules_version == licenses.RULES_VERSION:
        unread = stated.problem
    problems = filter(None, (found.problem, unread, provenance.problem))
    return "; ".join(dict.fromkeys(problems)) or None


def _run_report(
    vouched: Vouched, claims: Sequence[Claim], current: bool, gives: Evidence | None
) -> RunReport:
    run = vouched.run
    assessment = assess(run, claims)
    return RunReport(
        started=run.started,
        outcome=assessment.outcome,
        reason=assessment.reason,
        caveats=assessment.caveats,
        device=run.device,
        seconds=run.seconds,
        reported_seconds=assessment.reported_seconds,
        sandbox=run.sandbox,
        problem_version=run.problem_version,
        profile=run.profile,
        versions=run.versions,
        runner=run.runner,
        marks=run.marks,
        clock_ratio=run.clock_ratio,
        judge_seconds=run.judge_seconds,
        timings=run.timings,
        is_current=current,
        gives=gives,
        vouchers=tuple(vouched.vouchers),
        report=run.report,
        work=run.work,
        degenerate=run.degenerate,
        speedups=speedups(run),
        reported_speedup=reported_speedup(run, claims),
    )
