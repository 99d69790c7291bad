"""Speed-ups as claims, and KernelBench's figures for a batch."""

import json
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from model_sources import problem, solution

from mirror import Mirror, MirrorError, summarize
from mirror.ranking.update import open_store
from mirror.readers.records import BadRow
from mirror.receipts.statements import read_statement, write_statement
from mirror.values.claims import Claim
from mirror.values.evidence import Evidence, Level, Outcome
from mirror.values.references import Baseline
from mirror.values.runs import OTHER_WORK, BaselineTiming, CaseTiming, Marks, Result, Run, Work
from mirror.values.timing import TimingProfile
from mirror.verify.batch import verification
from mirror.verify.evidence import assess, submission_evidence
from mirror.verify.plan import plan
from mirror.verify.speedups import speedups

MS, US = 1e-3, 1e-6


def run(figure=MS, reading=MS, baselines=(("eager", 2 * MS),), **changes):
    timing = CaseTiming(
        *("inputs: 8x8", figure, (figure,)),
        judge_seconds=reading,
        judge_samples=(reading,) if reading else (),
        baselines=tuple(BaselineTiming(name, seconds, seconds) for name, seconds in baselines),
    )
    made = Run(
        *(Result.RIGHT, "right", datetime.now(UTC), f"sha256:{'0' * 64}", "relu-1234"),
        *("reference-1", "NVIDIA H100 80GB HBM3", "bubblewrap", {}),
        profile=TimingProfile.EVENTS,
        seconds=figure,
        timings=(timing,),
        confirmed=bool(reading),
        work=Work(1, 0, 1.0),
    )
    return replace(made, **changes)


def claim(speedup, baseline="eager", **changes):
    return replace(Claim("NVIDIA H100", None, speedup=speedup, baseline=baseline), **changes)


def test_a_forged_figure_cannot_raise_a_speedup():
    assert speedups(run(figure=0.7 * MS))[0].ratio == pytest.approx(2)
    assert speedups(run(reading=None)) == speedups(run(sandbox="none")) == ()
    assert verification("id", run(reading=None), (), Evidence(), Evidence()).ratio is None


def with_baseline(made, baseline):
    return replace(made, timings=(replace(made.timings[0], baselines=(baseline,)),))


@pytest.mark.parametrize("figure", [35, 25], ids=["true", "forged"])
def test_what_the_judges_clock_adds_to_a_baseline_is_no_speedup(figure):
    """An H100 gave these times for a solution that is as fast as its baseline."""
    made = with_baseline(run(figure * US, 62 * US), BaselineTiming("eager", 78 * US, 35 * US))
    result = verification("id", made, [claim(1.25)], Evidence(), Evidence())
    assert result.outcome is Outcome.CHECKED
    [speedup] = result.speedups
    assert (speedup.ratio, speedup.ratio / (1 + speedup.error)) == pytest.approx((78 / 62, 35 / 62))
    assert summarize([result]).measured.fast_p[1] == 0


def test_a_receipt_whose_baseline_took_no_time_is_refused():
    statement = write_statement("id", with_baseline(run(), BaselineTiming("eager", MS, 0)))
    with pytest.raises(BadRow, match=r"figure.* above zero"):
        read_statement(statement)


@pytest.mark.parametrize(
    ("made", "claimed", "outcome"),
    [
        (run(), claim(2.2), Outcome.REPRODUCED),
        (run(), claim(2.5), Outcome.SLOWER),
        (run(figure=0.7 * MS), claim(2.8), Outcome.CHECKED),
        (run(2 * MS, 2 * MS), claim(1.1), Outcome.CHECKED),
        (run(2 * MS, 2 * MS), claim(1.01), Outcome.REPRODUCED),
        (run(40 * US, 40 * US, [("eager", 40 * US)]), claim(1.06), Outcome.CHECKED),
        (run(40 * US, 40 * US, [("eager", 42 * US)]), claim(1.06), Outcome.CHECKED),
        # At 6 µs the noise is a half, which must not stretch the margin.
        (run(6e-6, 6e-6, [("eager", 6e-6)]), claim(1.4), Outcome.CHECKED),
        (run(6e-6, 6e-6, [("eager", 60e-6)]), claim(10.5), Outcome.REPRODUCED),
        (run(), claim(9, "compile"), Outcome.CHECKED),
        (run(), claim(9, gpu="NVIDIA A100"), Outcome.CHECKED),
        (run(), claim(9, profile=TimingProfile.HOST_CLOCK), Outcome.CHECKED),
        (run(shared_gpu=True), claim(2), Outcome.CHECKED),
        (run(reading=None), claim(2), Outcome.CHECKED),
        (run(), claim(2, seconds=MS, profile=TimingProfile.EVENTS), Outcome.REPRODUCED),
        (run(), claim(9, seconds=MS, profile=TimingProfile.EVENTS), Outcome.CHECKED),
    ],
)
def test_outcomes(made, claimed, outcome):
    assert assess(made, [claimed]).outcome is outcome


@pytest.mark.parametrize(
    ("profile", "baseline", "solution", "claimed", "outcome"),
    [
        # Each side is its time and its launch code's, in µs.
        ("events", (100, 70), (50, 10), 2.8, Outcome.CHECKED),
        ("events", (100, 10), (50, 5), 2.8, Outcome.SLOWER),
        ("events-flushed", (30, 50), (18, 20), 3.5, Outcome.CHECKED),
        ("events-flushed", (30, 20), (18, 20), 3.5, Outcome.SLOWER),
        ("events", (2000, 20), (300, 290), 13, Outcome.CHECKED),
        ("events", (2000, 20), (300, 20), 13, Outcome.SLOWER),
        # KernelBench's timer took 47 µs for this baseline, on the same host.
        ("events-flushed", (110, 179), (50, 108), 2, Outcome.CHECKED),
        ("events-flushed", (110, 40), (50, 40), 2, Outcome.REPRODUCED),
        ("events", (4000, 4100), (500, 70), 2, Outcome.REPRODUCED),
        # No host is both slower for the one and faster for the other.
        ("events", (5000, 5000), (5000, 5000), 10, Outcome.SLOWER),
    ],
)
def test_what_another_host_would_change_decides_nothing(
    profile, baseline, solution, claimed, outcome
):
    (eager, eager_launch), (seconds, launch) = ((a * US, b * US) for a, b in (baseline, solution))
    made = run(seconds, seconds, profile=TimingProfile(profile))
    baselines = (BaselineTiming("eager", eager, eager, launch_seconds=eager_launch),)
    timing = replace(made.timings[0], baselines=baselines, launch_seconds=launch)
    made = replace(made, timings=(timing,))
    assert assess(made, [claim(claimed)]).outcome is outcome
    assert read_statement(write_statement("id", made))[1] == made


def test_a_gap_within_the_noise_is_no_refutation():
    unsteady = BaselineTiming("eager", 100 * US, 100 * US, error=0.3)
    made = with_baseline(run(60 * US, 60 * US), unsteady)
    assert assess(made, [claim(2)]).outcome is Outcome.CHECKED


@pytest.mark.parametrize("claimed", [claim(5), claim(None, seconds=MS / 2, profile="events")])
@pytest.mark.parametrize("excuse", OTHER_WORK)
def test_other_work_than_the_claims_refutes_nothing(claimed, excuse):
    assert assess(run(), [claimed]).outcome is Outcome.SLOWER
    assessment = assess(run(caveats=(f"This happened, so {excuse}.",)), [claimed])
    assert assessment.outcome is Outcome.CHECKED
    assert assessment.reason.endswith(f"but {excuse}.")


@pytest.mark.parametrize(
    ("figure", "readings", "words"),
    [
        (1, (83, 84), "by the 1.0 µs that the solution's process gave"),
        (229, (71, 277), "its quickest call took 71.0 µs"),
        (34, (38, 44), None),
        (2000, (1900, 2100), None),
    ],
)
def test_a_speedup_that_may_be_too_low_says_so(figure, readings, words):
    made = run(figure * US, sum(readings) * US / 2)
    timing = replace(made.timings[0], judge_samples=tuple(one * US for one in readings))
    caveats = assess(replace(made, timings=(timing, timing)), ()).caveats
    assert [words in caveat for caveat in caveats] == ([True] if words else [])


def test_a_modest_claim_over_another_baseline_lends_no_level():
    both = run(baselines=(("eager", 2 * MS), ("compile", MS)))
    assert submission_evidence([claim(1, "compile")], [both]).level is Level.REPRODUCED
    assert submission_evidence([claim(1, "compile"), claim(5)], [both]).level is Level.CHECKED


def test_degeneracy_stands_beside_any_verdict_and_is_signed():
    wrong = run(result=Result.WRONG, seconds=None, degenerate="zeros would pass")
    assert assess(wrong, ()).caveats == ("The problem is degenerate: zeros would pass.",)
    assert read_statement(write_statement("id", wrong))[1] == wrong


def test_a_batch_is_summed_up_as_kernelbench_does():
    runs = [
        run(),
        run(1.98 * MS, 1.98 * MS),  # Within the noise of the baseline.
        run(0.25 * MS, 0.25 * MS, degenerate="zeros would pass"),
        run(work=Work(1, 1, 0.01)),
        run(marks=Marks(held_out=False)),
        run(work=None),
        run(result=Result.WRONG, seconds=None),
        run(result=Result.NOT_RUN, seconds=None),
    ]
    summary = summarize(verification("id", one, [claim(4)], Evidence(), Evidence()) for one in runs)
    assert summary.not_run == 1
    assert (summary.claimed.fast_p[2], summary.claimed.geometric_mean) == (1, pytest.approx(4))
    assert [summary.measured.fast_p[p] for p in (0, 1, 2)] == [6 / 7, 5 / 7, 1 / 7]
    assert (summary.strict.solutions, summary.strict.fast_p[1]) == (6, 1 / 6)
    assert summary.strict.geometric_mean == pytest.approx((2 * 2 / 1.98) ** 0.5)


def test_the_figures_of_a_resumed_batch_cover_its_earlier_runs(mirror, load, cli):
    row = {"problem_name": "relu", "reference": problem("return x.relu()")}
    load(*({**row, "code": solution(forward)} for forward in ("return x.relu()", "return x")))
    results = (Result.RIGHT, Result.WRONG)
    for stored, result in zip(mirror.submissions(), results, strict=True):
        facts = {"board": stored.board, "device": "cpu"}
        made = run(result=result, profile=None, seconds=None, timings=(), **facts)
        mirror._store.add_shared_run([stored.id], made)
    said = cli("verify", "--all", "--device", "cpu").output
    assert "2 had been run before" in said
    assert "measured 2 50%" in " ".join(said.split())


@pytest.mark.parametrize(("source", "fault"), [(b" \n", "is empty"), (b"\x7fELF\0", "is no text")])
def test_a_file_that_is_no_problem_is_refused(mirror, tmp_path, source, fault):
    (path := tmp_path / "problem.py").write_bytes(source)
    with pytest.raises(MirrorError, match=f"problem.py {fault}"):
        mirror.verify_file(path, reference=path)


def test_a_claims_baseline_is_timed_beside_the_one_that_is_asked_for(tmp_path):
    row = {"problem_name": "relu", "reference": problem("return x"), "code": solution("return x")}
    (rows := tmp_path / "rows.jsonl").write_text(json.dumps({**row, "gpu": "H100", "speedup": 2}))
    with Mirror(tmp_path / "store") as mirror:
        mirror.import_files(rows, analyze=False)
    with closing(open_store(tmp_path / "store")) as store:
        asked = (Baseline.COMPILE,)
        [need] = plan(store, store.submissions, [run().device], resume=False, baselines=asked).needs
    assert need.baselines == (Baseline.COMPILE, Baseline.EAGER)
