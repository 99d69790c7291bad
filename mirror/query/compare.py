"""What changed from one submission to another: its lines, its techniques and its times."""

from collections.abc import Iterator, Mapping, Sequence

from mirror.db.store import Store
from mirror.kernels.problems.floor import is_impossible
from mirror.query.describe import stored_techniques
from mirror.query.hunks import find_hunks
from mirror.ranking.rulings import best_times, overall, rule
from mirror.reports.compare import compare_sections
from mirror.results import Comparison, Hunk, TechniqueChange, TimeChange
from mirror.values.errors import MirrorError
from mirror.values.runs import NO_SANDBOX, Result, Run
from mirror.values.submissions import Submission
from mirror.values.techniques import Technique
from mirror.values.timing import measured_seconds
from mirror.verify.evidence import submission_evidence

_KERNEL_AND_REPORT = (
    "A kernel and a benchmark report have nothing to compare. To time the kernel on the report's "
    "shapes, run `mirror verify REPORT --file KERNEL`."
)


def compare(store: Store, new: Submission, old: Submission | None) -> Comparison:
    """Without `old`, against the author's previous submission to the board."""
    old = old or _previous(store, new)
    if old.section or new.section:
        return _compare_sections(store, old, new)
    hunks: tuple[Hunk, ...] = ()
    techniques: tuple[TechniqueChange, ...] = ()
    if old.source and new.source:
        read = store.sources.read
        hunks, notes = find_hunks(read(old.source.digest), read(new.source.digest))
        before = stored_techniques(store, old.source.digest)
        after = stored_techniques(store, new.source.digest)
        # If only a part of a file was analysed, a missing technique may be in the other part.
        if before.problem or after.problem:
            notes += (
                f"Techniques are not compared. In {side.id}: {report.problem}."
                for side, report in ((old, before), (new, after))
                if report.problem
            )
        else:
            techniques = tuple(_technique_changes(before.techniques, after.techniques))
    else:
        notes = [
            f"The code of {side.id} cannot be compared: {side.why_no_source}."
            for side in (old, new)
            if not side.source
        ]
    old_times, new_times = _Times(store, old), _Times(store, new)
    times = (*_reported_changes(old_times, new_times), *_measured_changes(old_times, new_times))
    notes += _time_notes(old_times, new_times)
    return Comparison(old.id, new.id, hunks, techniques, times, tuple(dict.fromkeys(notes)))


def _compare_sections(store: Store, old: Submission, new: Submission) -> Comparison:
    from mirror.reports.stored import benchmark_of

    before, after = (benchmark_of(store, side) for side in (old, new))
    if before and after:
        change, notes = compare_sections(before, after)
        return Comparison(old.id, new.id, (), (), (), tuple(notes), change)
    gone = [side.id for side in (old, new) if side.section and side.taken_down]
    said = f"{gone[0]} was taken down." if gone else _KERNEL_AND_REPORT
    return Comparison(old.id, new.id, (), (), (), (said,))


def _previous(store: Store, submission: Submission) -> Submission:
    if previous := store.submissions.previous(submission):
        return store.submissions.resolve(previous)
    if submission.section and submission.taken_down:
        raise MirrorError(f"{submission.id} was taken down.")
    if submission.section:
        raise MirrorError(f"{submission.id} has no earlier section. Give two ids to compare.")
    reason = (
        f"is its author's first stored submission to {submission.board}"
        if submission.author_key
        else "names no author, so it has no previous submission"
    )
    raise MirrorError(f"{submission.id} {reason}. Give two ids to compare.")


def _technique_changes(
    old: Sequence[Technique], new: Sequence[Technique]
) -> Iterator[TechniqueChange]:
    for name in sorted({technique.name for technique in (*old, *new)}):
        before = tuple(technique for technique in old if technique.name == name)
        after = tuple(technique for technique in new if technique.name == name)
        if {technique.value for technique in before} != {technique.value for technique in after}:
            yield TechniqueChange(name, before, after)


class _Times:
    """A submission's times, keyed so that only equal keys may be compared."""

    def __init__(self, store: Store, submission: Submission) -> None:
        self.id, self.board, self.origin = submission.id, submission.board, submission.origin
        self.claims, self.runs = store.submissions.claims(self.id), store.runs(self.id)
        ruled = rule(submission, self.claims)
        self.ruling, best = overall(ruled), best_times(self.board, ruled)
        self.reported = {key: (seconds, entry.claim) for key, (seconds, entry) in best.items()}
        self.caveats = sorted({entry.caveat for _, entry in best.values() if entry.caveat})
        #: The newest fair time on each device, unless a later run there found a fault.
        self.measured: dict[tuple[str | None, ...], tuple[float, Run]] = {}
        for run in self.runs:
            place = (run.board, run.device, run.problem_version)
            if run.result in (Result.WRONG, Result.SUSPECT):
                self.measured = {k: v for k, v in self.measured.items() if k[:-1] != place}
            elif run.result is Result.RIGHT and run.seconds and _is_fair(run):
                seconds = measured_seconds(run.seconds, run.judge_seconds)
                self.measured[*place, run.profile] = seconds, run


def _is_fair(run: Run) -> bool:
    return run.sandbox != NO_SANDBOX and not run.shared_gpu


def _reported_changes(old: _Times, new: _Times) -> list[TimeChange]:
    changes = []
    for key, (after, claim) in new.reported.items():
        if key in old.reported:
            before, other = old.reported[key]
            place = claim.gpu, claim.runner or other.runner, claim.case
            changes.append(TimeChange("reported", *place, before, after, after / before))
    return sorted(changes, key=lambda change: change.case is not None)


def _measured_changes(old: _Times, new: _Times) -> Iterator[TimeChange]:
    for key, (after, run) in new.measured.items():
        if key in old.measured:
            before, _ = old.measured[key]
            yield TimeChange("measured", run.device, None, None, before, after, after / before)


def _time_notes(old: _Times, new: _Times) -> Iterator[str]:
    if old.board != new.board:
        yield f"Times are not compared: the boards are {old.board} and {new.board}."
        return
    if old.reported and new.reported and not old.reported.keys() & new.reported.keys():
        yield f"Reported times are not compared: {_why_apart(old, new)}."
    elif old.reported and new.reported and old.origin != new.origin:
        yield (
            f"The reported times come from two origins, {old.origin} and {new.origin}, which are "
            "assumed to use the same runner and the same timing method."
        )
    for ours, theirs in ((old, new), (new, old)):
        yield from _reported_notes(ours, theirs.reported)
        yield from _measured_notes(ours, theirs)
        if submission_evidence(ours.claims, ours.runs).disputed:
            yield f"A re-run disputes a reported time of {ours.id}."


def _why_apart(old: _Times, new: _Times) -> str:
    for verb, fact in (
        ("ran on", "gpu"),
        ("was timed by", "profile"),
        ("ran on the runner", "runner"),
    ):
        before, after = (
            {str(getattr(claim, fact) or "") for _, claim in side.reported.values()}
            for side in (old, new)
        )
        # A row that names no runner is assumed to be from its GPU model's first runner.
        if not before & after and (fact != "runner" or (any(before) and any(after))):
            first, second = (" and ".join(sorted(names)) or "unknown" for names in (before, after))
            return f"{old.id} {verb} {first}, and {new.id} {verb} {second}"
    return "they are for different cases or runners"


def _reported_notes(ours: _Times, theirs: Mapping[int, object]) -> Iterator[str]:
    yield from ours.caveats if ours.reported.keys() & theirs.keys() else ()
    if ours.ruling.leaves_out:
        yield f"{ours.id} has no ranked time. {ours.ruling.reason}"
    elif any(is_impossible(ours.board, claim) for claim in ours.claims):
        yield f"{ours.id} reports a time under the physical floor, which is left out."
    elif not ours.reported:
        yield f"{ours.id} has no ranked time."
    alone = len(ours.reported.keys() - theirs.keys())
    if 0 < alone < len(ours.reported):
        yield (
            f"{alone} of the {len(ours.reported)} reported times of {ours.id} cannot be compared: "
            "the other submission has no time for the same GPU and case."
        )


def _measured_notes(ours: _Times, theirs: _Times) -> Iterator[str]:
    for key, (_, run) in ours.measured.items():
        if key not in theirs.measured:
            yield (
                f"{ours.id} was measured on {run.device}, but {theirs.id} has no time from there "
                "under the same timing profile and problem version."
            )
            continue
        if not run.confirmed:
            yield f"The judge's clock did not confirm the time of {ours.id} on {run.device}."
        if run.versions != theirs.measured[key][1].versions:
            yield f"The runs on {run.device} used different software versions."
        if run.key != theirs.measured[key][1].key:
            yield f"The runs on {run.device} were made by different stores."
    if any(run.seconds and not _is_fair(run) for run in ours.runs):
        yield f"Runs of {ours.id} with no sandbox or on a shared GPU are left out."
