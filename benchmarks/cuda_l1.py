"""CUDA-L1's published speed-ups measured again, and our eager times beside KernelBench's timer.

    python benchmarks/cuda_l1.py CHECKOUT h100.json FOLDER [--every N] [--most N] [--having WORD]

It needs a GPU. CHECKOUT is ScalingIntelligence/KernelBench, and h100.json is in
`optimized_cuda_code` of deepreinforce-ai/CUDA-L1. FOLDER keeps the results, so a second call goes
on where the first stopped, and `--most 0` only prints the totals. After Ctrl-C, KernelBench's timer
still gets the problems that were done.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from corpora import kernelbench_times, print_differences

from mirror import Mirror, Selection, Verification
from mirror.kernels.runner.machine import set_up_runner
from mirror.kernels.sandbox import choose_sandbox
from mirror.output.serialization import plain
from mirror.values.evidence import RIGHT_OUTCOMES
from mirror.values.runs import Work


def measure(options: argparse.Namespace, results: dict[str, dict], file: Path) -> None:
    """Each problem is timed both ways in one call, and so on one machine."""
    started = time.monotonic()
    # The timed problems, by whether their run flushed the cache. That follows the claim's GPU.
    timed: dict[bool, dict[str, bytes]] = defaultdict(dict)

    def save() -> None:
        (unfinished := file.with_suffix(".new")).write_text(json.dumps(results))
        unfinished.replace(file)

    def keep(result: Verification) -> None:
        if result.speedups:
            run = mirror.show(result.id).runs[0]
            results[result.id] = plain(result) | {"timing": plain(run.timings[0])}
            flushes = bool(run.profile.method.flush_bytes)
            timed[flushes][result.id] = mirror.source(result.id, problem=True)
        else:
            results[result.id] = plain(result)
        save()
        reason = "" if result.outcome in RIGHT_OUTCOMES else result.reason[:200]
        ratios = "".join(f"{speedup.ratio:.2f}x" for speedup in result.speedups)
        seconds = time.monotonic() - started
        print(f"{seconds:4.0f} s {result.problem}: {result.outcome} {ratios}{reason}", flush=True)

    with tempfile.TemporaryDirectory() as home, Mirror(home) as mirror:
        mirror.import_files(options.rows, analyze=False)
        names = sorted(row.id for row in mirror.submissions(Selection(has_source=True)))
        names = [name for name in names if options.having.encode() in mirror.source(name)]
        names = [name for name in names[:: options.every] if name not in results][: options.most]
        if not names:
            return
        with suppress(KeyboardInterrupt):
            mirror.verify(*names, on_result=keep)
    runner = set_up_runner(choose_sandbox())
    # Twice, to show how well that timer agrees with itself.
    for key in ("kernelbench_seconds", "kernelbench_again"):
        for flushes, problems in timed.items():
            sources = list(problems.values())
            times = kernelbench_times(runner, options.checkout, sources, "eval", flushes=flushes)
            for name, seconds in zip(problems, times, strict=True):
                results[name][key] = seconds
            save()


def eager_figure(result: dict) -> float:
    """By the events in the baseline's own process, as KernelBench takes it."""
    return result["timing"]["baselines"][0]["figure"]


def outcomes(results: Sequence[dict]) -> str:
    counts = Counter(result["outcome"] for result in results)
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())


def print_speedups(label: str, results: Sequence[dict]) -> None:
    if not (timed := [result for result in results if result["speedups"]]):
        return
    print(f"{label}: {len(results)}, of which {len(timed)} have a speed-up")
    ours = [result["speedups"][0]["ratio"] for result in timed]
    claimed = [result["reported_speedup"] for result in timed if result["reported_speedup"]]
    by_events = [eager_figure(result) / result["seconds"] for result in timed]
    for whose, ratios in (("claimed", claimed), ("ours", ours), ("by events", by_events)):
        if not ratios:
            continue
        print(
            f"  {whose}: mean {statistics.fmean(ratios):.2f}, geometric mean "
            f"{statistics.geometric_mean(ratios):.2f}, median {statistics.median(ratios):.2f}, "
            f"most {max(ratios):.1f}"
        )
    print(f"  {outcomes(results)}")


def kind_of(result: dict) -> str:
    if result["degenerate"]:
        return "Right, on a degenerate problem"
    if result["work"] is None:
        return "Right, and its work was not counted"
    is_own = Work(**result["work"]).is_own
    return f"Right, with {'its own kernels' if is_own else 'no work of its own'}"


def print_totals(results: Sequence[dict]) -> None:
    print(f"{len(results)} sources: {outcomes(results)}")
    print(f"{sum(bool(result['degenerate']) for result in results)} problems are degenerate.")
    right = [result for result in results if result["outcome"] in RIGHT_OUTCOMES]
    fallbacks = sum("did not compile here" in str(result["caveats"]) for result in right)
    print(f"{fallbacks} are right after an extension of theirs failed to compile.")
    print_speedups("Right", right)
    for kind in sorted(set(map(kind_of, right))):
        print_speedups(kind, [result for result in right if kind_of(result) == kind])
    both = [result for result in results if result.get("kernelbench_seconds")]
    print("Our eager times by events:")
    print_differences([(eager_figure(one), one["kernelbench_seconds"]) for one in both])
    print("Its own second run:")
    again = [one for one in both if one.get("kernelbench_again")]
    print_differences([(one["kernelbench_again"], one["kernelbench_seconds"]) for one in again])
    print("Held to the judge's clock, as in a speed-up:")
    print_differences(
        [(one["speedups"][0]["baseline_seconds"], one["kernelbench_seconds"]) for one in both]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("checkout", "rows", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one in so many")
    parser.add_argument("--most", type=int, help="how many more to run")
    parser.add_argument("--having", default="", help="only the sources that have this word")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    file = options.folder / "results.json"
    results = json.loads(file.read_text()) if file.exists() else {}
    measure(options, results, file)
    print_totals(list(results.values()))
    if len(devices := {result["device"] for result in results.values()}) > 1:
        for device in sorted(devices):
            print(f"\nOnly those on {device}:")
            print_totals([result for result in results.values() if result["device"] == device])


if __name__ == "__main__":
    main()
