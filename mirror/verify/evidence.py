"""Evidence levels, as pure functions of a submission's claims and runs."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations

from mirror.kernels.problems.boards import VERSIONS
from mirror.kernels.problems.floor import claim_floor, is_impossible
from mirror.values.claims import Claim
from mirror.values.evidence import Assessment, Evidence, Level, Outcome
from mirror.values.gpus import find_gpu
from mirror.values.references import Baseline
from mirror.values.runs import CHECKOUT, CPU, MODIFIED, NO_SANDBOX, OTHER_WORK, Result, Run
from mirror.values.timing import format_seconds
from mirror.verify.hosts import baseline_on_fast_host, baseline_on_slow_host, solution_on_fast_host
from mirror.verify.speedup_caveats import speedup_caveats
from mirror.verify.speedups import LEAST_ERROR, is_graded, speedups

RELATIVE_MARGIN = 0.15
ABSOLUTE_MARGIN = 5e-6

# A crash, a timeout or a run that never began says nothing about a claim.
_DECISIVE = (Result.RIGHT, Result.WRONG, Result.SUSPECT)
_NO_CLAIM = Claim(gpu=None, seconds=None)


def assess(run: Run, claims: Sequence[Claim]) -> Assessment:
    """What `run` did for the fastest claim on its device."""
    claim = claim_for(claims, run.device)
    if claim is _NO_CLAIM and is_graded(run):
        claim = next((one for one in claims if one.case and one.seconds), claim)
    return _assess_claim(run, claim)


def claim_for(claims: Sequence[Claim], device: str) -> Claim:
    """The one that a run on this device is compared with."""
    fastest = fastest_claims(claims)
    here = [claim for claim in fastest if is_on_device(claim, device)]
    return (here or fastest or [_NO_CLAIM])[0]


def reported_speedup(run: Run, claims: Sequence[Claim]) -> float | None:
    """A claim over one baseline must not be set beside a ratio over another."""
    claim = claim_for(claims, run.device)
    is_alike = all(first.baseline == claim.baseline for first in speedups(run)[:1])
    return claim.speedup if claim.is_speedup and is_alike else None


def fastest_claims(claims: Sequence[Claim]) -> list[Claim]:
    """One for each GPU. Confirming a slower claim must not lend its level to a faster one."""
    scores = [claim for claim in claims if claim.is_score or claim.is_speedup]
    return [
        min((claim for claim in scores if claim.gpu == gpu), key=_precedence)
        for gpu in dict.fromkeys(claim.gpu for claim in scores)
    ]


def _precedence(claim: Claim) -> tuple[float, int, float]:
    """The shortest time, and then the largest speed-up over the plainest baseline."""
    baselines = [*Baseline, claim.baseline]
    seconds = claim.seconds if claim.is_score else None
    return seconds or math.inf, baselines.index(claim.baseline), -(claim.speedup or 0)


def claim_evidence(claim: Claim, runs: Sequence[Run]) -> Evidence:
    """The standing of one claim, given the runs that count, from oldest to newest."""
    standings = _standings(claim, runs)
    best = _best([standing for _, standing in standings])
    reproducing = [run for run, standing in standings if standing.level is Level.REPRODUCED]
    if any(_are_independent(*pair, runs) for pair in combinations(reproducing, 2)):
        return Evidence(Level.REPLICATED, best.disputed)
    return best


def decisive_runs(runs: Sequence[Run]) -> list[Run]:
    """Those of one submission that can bear on a level. Both lists go from oldest to newest."""
    decisive = [run for run in runs if run.result in _DECISIVE and not run.report]
    # A run over a report's shapes passed the board's tests, but says nothing of the board's times.
    decisive = decisive or [run for run in runs if run.result is Result.RIGHT]
    if not decisive:
        return []
    # For a board that the user defines, the version that they ran last is the current one.
    version = VERSIONS.get(decisive[-1].board, decisive[-1].problem_version)
    return [run for run in decisive if run.problem_version == version]


def is_current(run: Run, decisive: Sequence[Run] = ()) -> bool:
    """Whether its problem version is the one that counts. `decisive` is from `decisive_runs`."""
    last = decisive[-1] if decisive else run
    return run.problem_version in (None, VERSIONS.get(run.board, last.problem_version))


def submission_evidence(claims: Sequence[Claim], runs: Sequence[Run]) -> Evidence:
    """The best level among each GPU's fastest claim, disputed if any claim is."""
    if not runs:
        return Evidence()
    judged = _judged(claims)
    best = _best([claim_evidence(claim, runs) for claim in judged])
    slower = (claim for claim in claims if claim.is_score and claim not in judged)
    disputed = best.disputed or any(claim_evidence(claim, runs).disputed for claim in slower)
    return Evidence(best.level, disputed)


def contributions(claims: Sequence[Claim], runs: Sequence[Run]) -> Callable[[Run], Evidence | None]:
    """What each run gives its submission. None if it decides no claim for its runner."""
    standings = [pair for claim in _judged(claims) for pair in _standings(claim, runs)]

    def given_by(run: Run) -> Evidence | None:
        given = [standing for deciding, standing in standings if deciding.facts == run.facts]
        return _best(given) if given else None

    return given_by


def deciding_runs(claims: Sequence[Claim], runs: Sequence[Run]) -> list[Run]:
    """Each runner's run that decides the fastest claim on a GPU. One may be there twice."""
    return [run for claim in _judged(claims) for run, _ in _standings(claim, runs)]


def is_on_device(claim: Claim, device: str) -> bool:
    """Whether `device` is the exact GPU model that the claim was made on."""
    return claim.gpu is not None and is_model(claim.gpu, device)


def is_model(gpu_name: str, device: str) -> bool:
    gpu = find_gpu(gpu_name)
    return device != CPU and (gpu.is_device(device) if gpu else device == gpu_name)


def _judged(claims: Sequence[Claim]) -> Sequence[Claim]:
    return fastest_claims(claims) or claims or [_NO_CLAIM]


def _standings(claim: Claim, runs: Sequence[Run]) -> list[tuple[Run, Evidence]]:
    """Each runner's newest run decides, but one on the claim's GPU outranks any made elsewhere."""
    current = sorted(decisive_runs(runs), key=lambda run: is_on_device(claim, run.device))
    deciding = {run.key: run for run in current}
    return [(run, _evidence_from(run, claim)) for run in deciding.values()]


def _are_independent(one: Run, other: Run, runs: Sequence[Run]) -> bool:
    """Two keys, neither of which signed the other's run too: either might then have made both."""
    signed = {(run.key, run.started) for run in runs}
    crossed = {(one.key, other.started), (other.key, one.started)}
    return one.key is not None and other.key is not None and not signed & crossed


def _best(standings: Sequence[Evidence]) -> Evidence:
    levels = (standing.level for standing in standings)
    return Evidence(
        level=max(levels, key=list(Level).index, default=Level.REPORTED),
        disputed=any(standing.disputed for standing in standings),
    )


def _evidence_from(run: Run, claim: Claim) -> Evidence:
    match _assess_claim(run, claim).outcome:
        case Outcome.REPRODUCED:
            return Evidence(Level.REPRODUCED)
        case Outcome.CHECKED:
            return Evidence(Level.CHECKED)
        case Outcome.SLOWER:
            # Another compiler explains a slower time as well as a false claim does.
            same_toolchain = claim.torch is not None and claim.torch == run.versions.get("torch")
            disputed = same_toolchain or is_impossible(run.board, claim)
            return Evidence(Level.CHECKED, disputed=disputed)
        case _:
            contradicted = is_on_device(claim, run.device) and claim.passed is not False
            return Evidence(Level.REPORTED, disputed=contradicted and _bears_on(run, claim))


def _bears_on(failed: Run, claim: Claim) -> bool:
    """A trace claims one workload, and a wrong answer to another does not contradict it."""
    is_of_one_case = claim.case and is_graded(failed) and failed.result is Result.WRONG
    return not is_of_one_case or f"in case ({claim.case})" in failed.reason


def _assess_claim(run: Run, claim: Claim) -> Assessment:
    reported = claim.seconds if claim.is_score and is_on_device(claim, run.device) else None
    caveats = run.caveats
    if run.shared_gpu and run.seconds:
        caveats += ("Another process was using the GPU, so the time may be too long.",)
    caveats += speedup_caveats(run)
    if run.degenerate:
        caveats = (f"The problem is degenerate: {run.degenerate}.", *caveats)
    impossible = _why_impossible(run.board, claim)
    if run.result is not Result.RIGHT:
        outcome, reason = Outcome(run.result.value), run.reason[:1].upper() + run.reason[1:]
    elif impossible and run.seconds is not None and reported is not None:
        outcome, reason = Outcome.SLOWER, f"{_right(run)}, but the {impossible}"
    elif not claim.is_score and _has_speedup_for(run, claim):
        outcome, reason = _compare_speedups(run, claim)
    elif run.seconds is None or reported is None or run.profile != claim.profile:
        outcome, reason = Outcome.CHECKED, f"{_right(run)}, but {_why_incomparable(run, claim)}"
        caveats += (f"The {impossible}.",) if impossible else ()
    else:
        outcome, reason = _compare_times(run, run.seconds, reported)
        if outcome is Outcome.REPRODUCED and _has_speedup_for(run, claim):
            held, why = _compare_speedups(run, claim)
            if held is not Outcome.REPRODUCED:
                outcome, reason = Outcome.CHECKED, f"{why}. Only its reported time holds"
        ours = run.judge_seconds
        if ours is not None and ours < reported - _margin(reported):
            caveats += (f"It ran {1 - ours / reported:.0%} faster than reported.",)
    if outcome is Outcome.SLOWER and not impossible and (excuse := _other_work(run)):
        outcome, reason = Outcome.CHECKED, f"{reason}, but {excuse}"
    sentence = reason if reason.endswith((".", "?")) else f"{reason}."
    return Assessment(outcome, sentence, caveats, reported)


def _other_work(run: Run) -> str | None:
    caveats = " ".join(run.caveats)
    return next((excuse for excuse in OTHER_WORK if excuse in caveats), None)


def _why_impossible(board: str, claim: Claim) -> str | None:
    if claim.seconds is None or not is_impossible(board, claim):
        return None
    floor = format_seconds(claim_floor(board, claim))
    return f"reported {format_seconds(claim.seconds)} is under the floor of {floor}"


def _compare_times(run: Run, figure: float, reported: float) -> tuple[Outcome, str]:
    """`figure` comes from the kernel's process. It can lower an outcome, and never raise one."""
    against = f"{_right(run)} against a reported {format_seconds(reported)}"
    limit, bound = reported + _margin(reported), run.judge_bound
    if run.sandbox == NO_SANDBOX:
        return Outcome.CHECKED, f"{against}, but a time taken with no sandbox confirms nothing"
    if run.versions.get(CHECKOUT, "").endswith(MODIFIED):
        return Outcome.CHECKED, f"{against}, but the board's files differ from their commit"
    if figure > limit:
        if run.profile and run.profile.method.calls > 1:
            doubt = "the board's batches reuse their inputs and ours do not, which may explain it"
            return Outcome.CHECKED, f"{against}, but {doubt}"
        if run.shared_gpu:
            return Outcome.CHECKED, f"{against}, but a slow time on a shared GPU shows nothing"
        if bound is not None and bound <= limit:
            doubt = f"the judge's own clock read only {format_seconds(bound)}, so neither decides"
            return Outcome.CHECKED, f"{against}, but {doubt}"
        return Outcome.SLOWER, f"{against}, which is over the limit of {format_seconds(limit)}"
    if bound is not None and bound > limit:
        return Outcome.CHECKED, f"{against}, but {_why_loose(run, bound, limit)}"
    if bound is None or not run.confirmed:
        return Outcome.CHECKED, f"{against}, but the judge's own clock could not confirm that"
    confirmed = f"the judge's own clock agrees (at most {format_seconds(bound)})"
    return Outcome.REPRODUCED, f"{against}, and {confirmed}"


def _has_speedup_for(run: Run, claim: Claim) -> bool:
    is_alike = is_on_device(claim, run.device) and claim.profile in (None, run.profile)
    baselines = [speedup.baseline for speedup in speedups(run)]
    return claim.is_speedup and is_alike and claim.baseline in baselines and run.seconds is not None


def _compare_speedups(run: Run, claim: Claim) -> tuple[Outcome, str]:
    ours = next(speedup for speedup in speedups(run) if speedup.baseline == claim.baseline)
    claimed, noise = claim.speedup or 0, 1 + ours.error
    against = (
        f"{_right(run)}, {ours.ratio:.2f}x over {ours.baseline} against a reported {claimed:.2f}x"
    )
    if run.shared_gpu:
        return Outcome.CHECKED, f"{against}, but a ratio on a shared GPU shows nothing"

    def is_slower(seconds: float, baseline: float) -> bool:
        implied = baseline * noise / claimed
        return seconds > implied + _margin(implied)

    if is_slower(seconds := min(run.seconds or 0, run.judge_seconds or 0), ours.baseline_seconds):
        on_slow_host = is_slower(seconds, baseline_on_slow_host(run, ours.baseline))
        if on_slow_host and is_slower(solution_on_fast_host(run), ours.baseline_seconds):
            return Outcome.SLOWER, against
        return Outcome.CHECKED, f"{against}, but another host's processor may explain the gap"

    def bears_out(ratio: float) -> bool:
        is_near = ratio / noise * (1 + RELATIVE_MARGIN) >= claimed
        # A claim of 1.1x lies within the margin of a solution that gains nothing, and may lie
        # within its noise too.
        return is_near and (ratio > noise or min(ratio, 1) * (1 + LEAST_ERROR) >= claimed)

    if not (bears_out(ours.ratio) and run.confirmed):
        return Outcome.CHECKED, f"{against}, which neither confirms nor refutes that"
    if not bears_out(
        ours.ratio * baseline_on_fast_host(run, ours.baseline) / ours.baseline_seconds
    ):
        return Outcome.CHECKED, f"{against}, but that might not hold on a faster host"
    return Outcome.REPRODUCED, f"{against}, with both times held to the judge's own clock"


def _why_loose(run: Run, bound: float, limit: float) -> str:
    loose = (
        f"by the judge's own clock it is confirmed only to {format_seconds(bound)}, "
        f"and the limit is {format_seconds(limit)}"
    )
    if run.profile and run.profile.method.calls > 1:
        return f"{loose}. That clock times one call alone, and the board times many in a row"
    if any(timing.judge_samples for timing in run.timings):
        return loose
    return f"{loose}. That run had an older, looser clock, so verifying again may raise it"


def _margin(reported: float) -> float:
    return max(reported * RELATIVE_MARGIN, ABSOLUTE_MARGIN)


def _right(run: Run) -> str:
    place = "the CPU" if run.device == CPU else run.device
    took = "" if run.seconds is None else f" in {format_seconds(run.seconds)}"
    return f"The outputs were right on {place}{took}"


def _why_incomparable(run: Run, claim: Claim) -> str:
    if run.report:
        return "a run for a report's shapes confirms no time"
    if claim.case and is_graded(run):
        return "its reported times are for single workloads, and by a timer that mirror lacks"
    if not (claim.is_score or claim.is_speedup):
        return "there is no reported time to confirm"
    figure = "time" if claim.is_score else "speed-up"
    if claim.gpu is None:
        return f"the reported {figure} names no GPU"
    if not is_on_device(claim, run.device):
        return f"the reported {figure} is for {claim.gpu} and only that GPU can confirm it"
    if run.seconds is None:
        return "it was not timed"
    if not claim.is_score and claim.profile in (None, run.profile):
        return f"the judge's clock gave no speed-up over {claim.baseline}, as the report has"
    return f"the report was timed another way ({claim.profile or 'unknown'}, not {run.profile})"


def failures(runs: Sequence[Run]) -> tuple[str, ...]:
    """Such as `wrong on cpu`, for each device where a runner's newest decisive run failed."""
    newest = {(run.key, run.device): run for run in decisive_runs(runs)}
    failed = (run for run in newest.values() if run.result is not Result.RIGHT)
    return tuple(dict.fromkeys(f"{run.result} on {run.device}" for run in failed))
