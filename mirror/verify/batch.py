"""The verify workflow: plan the runs, keep a pool busy with them, and store each as it ends."""

import statistics
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

from mirror.db.store import Store
from mirror.progress import Progress, Stage
from mirror.ranking.rulings import overall, rule
from mirror.results import BatchReport, CaseResult, Verification
from mirror.values.boards import UNKNOWN_BOARD
from mirror.values.claims import Claim
from mirror.values.evidence import Evidence
from mirror.values.orders import Order, Pool
from mirror.values.references import Baseline, Reference
from mirror.values.runs import CaseTiming, Result, Run
from mirror.values.submissions import Submission
from mirror.verify.evidence import assess, reported_speedup, submission_evidence
from mirror.verify.plan import RunKey, plan
from mirror.verify.speedups import case_speedup, is_graded, speedups, summarize
from mirror.verify.wrong_board import with_doubts


def verify_batch(
    store: Store,
    pool: Pool,
    submissions: Iterable[Submission],
    *,
    resume: bool,
    baselines: tuple[Baseline, ...] = (),
    progress: Callable[[Progress], None],
    on_result: Callable[[Verification], None],
    give_board: Callable[[str, str], bool] = lambda _name, _board: False,
) -> BatchReport:
    """A submission may come with another board than its stored one, to be tried there.

    If it passes, `give_board` is asked to move it. Otherwise its run is not stored.
    """
    planned = plan(store, submissions, list(pool.devices), resume=resume, baselines=baselines)
    outcomes: Counter[str] = Counter()
    # The figures of a batch that was resumed are those of all of it.
    graded = [
        verification(name, run, store.submissions.claims(name), Evidence(), Evidence())
        for name, run in planned.graded_before
    ]
    progress(Progress(Stage.RUNNING, 0, len(planned.needs)))
    for done, (need, run) in enumerate(_runs(store, pool, planned.needs), start=1):
        ids = planned.needs[need]
        guests = [name for name in ids if _board_of(store, name) != need.board]
        if run.result is Result.RIGHT:
            guests = [name for name in guests if not give_board(name, run.board)]
        results = record(store, [name for name in ids if name not in guests], run)
        for result in (*results, *(_unrecorded(store, name, run) for name in guests)):
            outcomes[result.outcome] += 1
            graded += [replace(result, output="")] if result.problem else []
            on_result(result)
        progress(Progress(Stage.RUNNING, done, len(planned.needs)))
    return BatchReport(
        len(planned.needs),
        dict(outcomes),
        planned.already_run,
        planned.without_source,
        summarize(graded),
    )


def without_source(store: Store, submission: Submission, device: str) -> Verification:
    run = Run.not_made(submission.board, None, submission.why_no_source, device)
    return record(store, [submission.id], run)[0]


def _board_of(store: Store, name: str) -> str:
    return store.submissions.resolve(name).board


def _unrecorded(store: Store, name: str, run: Run) -> Verification:
    today = submission_evidence(store.submissions.claims(name), store.runs(name))
    kept = f"This run on {run.board} is not stored, and the board stays {_board_of(store, name)}."
    caveats = (*run.caveats, kept) if run.result is not Result.NOT_RUN else run.caveats
    return verification(name, replace(run, caveats=caveats), (), today, today)


def _runs(
    store: Store, pool: Pool, needs: Mapping[RunKey, list[str]]
) -> Iterator[tuple[RunKey, Run]]:
    """As they end. Only a few sources are read ahead, and no device waits for another's queue."""
    queues: dict[str, deque[RunKey]] = defaultdict(deque)
    for need in needs:
        queues[need.device].append(need)
    under_way: dict[Future[Run], tuple[RunKey, bytes]] = {}
    while under_way or any(queues.values()):
        busy = Counter(need.device for need, _ in under_way.values())
        for device, queue in queues.items():
            for _ in range(min(len(queue), pool.devices.get(device, 1) - busy[device])):
                need = queue.popleft()
                reference = None
                if need.problem:
                    reference = store.reference(store.submissions.resolve(needs[need][0]))
                if obstacle := _obstacle(store, need, reference):
                    yield need, Run.not_made(need.board, None, obstacle, device)
                    continue
                source = store.sources.read(need.digest)
                order = Order(device, need.board, source, need.profile, need.reported_on_amd)
                order = replace(order, reference=reference, baselines=need.baselines)
                under_way[pool.submit(order)] = need, source
        ended = wait(under_way, return_when=FIRST_COMPLETED).done
        # What has ended well is stored before a lost device stops the batch.
        for future in sorted(ended, key=lambda done: done.exception() is not None):
            need, source = under_way.pop(future)
            yield need, with_doubts(future.result(), source, need.inferred_from)


def _obstacle(store: Store, need: RunKey, reference: Reference | None) -> str | None:
    if store.takedowns.tombstone(need.digest):
        return "its source was taken down"
    if need.problem and reference is None:
        return "its problem was taken down"
    if need.board == UNKNOWN_BOARD:
        return "its board is unknown. Name one with `mirror verify ID --board NAME`"
    return None


def record(store: Store, ids: Sequence[str], run: Run) -> list[Verification]:
    claims = {name: store.submissions.claims(name) for name in ids}
    before = {name: submission_evidence(claims[name], store.runs(name)) for name in ids}
    # With no problem behind it, a run says only what this machine lacks.
    if run.problem_version is not None:
        store.add_shared_run(ids, run)
    after = {name: submission_evidence(claims[name], store.runs(name)) for name in ids}
    return [
        _with_ruling(store, verification(name, run, claims[name], before[name], after[name]))
        for name in ids
    ]


def verification_of(store: Store, name: str, run: Run) -> Verification:
    """A stored run, with where its submission stands today."""
    claims = store.submissions.claims(name)
    today = submission_evidence(claims, store.runs(name))
    return _with_ruling(store, verification(name, run, claims, today, today))


def _with_ruling(store: Store, result: Verification) -> Verification:
    """A run that goes well here does not undo what its board made of it."""
    known = store.submissions.known([result.id])[result.id]
    ruling = overall(rule(known.submission, known.claims))
    caveats = [ruling.reason] if ruling.leaves_out and ruling.reason else []
    return replace(result, caveats=(*result.caveats, *caveats))


def verification(
    name: str, run: Run, claims: Sequence[Claim], before: Evidence, after: Evidence
) -> Verification:
    assessment = assess(run, claims)
    ours = speedups(run)
    timings = run.timings if run.result is Result.RIGHT else ()
    cases = tuple(_case_result(timing, has_speedups=bool(ours)) for timing in timings)
    ratios = [case.ratio for case in cases if case.ratio]
    return Verification(
        id=name,
        outcome=assessment.outcome,
        reason=assessment.reason,
        caveats=assessment.caveats,
        previous_evidence=before.level,
        evidence=after.level,
        disputed=after.disputed,
        device=run.device,
        seconds=run.seconds,
        reported_seconds=assessment.reported_seconds,
        sandbox=run.sandbox,
        marks=run.marks,
        clock_ratio=run.clock_ratio,
        versions=run.versions,
        cases=cases,
        report=run.report,
        ratio=statistics.geometric_mean(ratios) if ratios else None,
        judge_seconds=run.judge_seconds,
        mismatch=run.mismatch,
        output=run.output,
        work=run.work,
        problem=run.board if is_graded(run) else None,
        degenerate=run.degenerate,
        speedups=ours,
        reported_speedup=reported_speedup(run, claims),
    )


def _case_result(timing: CaseTiming, *, has_speedups: bool) -> CaseResult:
    baseline = timing.baseline_seconds
    ratio = baseline and baseline / timing.seconds
    if has_speedups:
        baseline, ratio = timing.baselines[0].seconds, case_speedup(timing, 0)
    return CaseResult(timing.case, timing.seconds, baseline, ratio, None, timing.judge_seconds)
