"""Says when a kernel may have failed only because it ran on the wrong board."""

import re
from dataclasses import replace

from mirror.identity.inference import describe_inputs
from mirror.identity.outline import Outline
from mirror.identity.tasks import TASKS
from mirror.values.conventions import KERNELBOT
from mirror.values.runs import Result, Run

_FAILURES = (Result.WRONG, Result.SUSPECT, Result.CRASHED, Result.TIMEOUT)
_DOUBTS = re.compile(r"\. (?:It seems to be written for|The board \S+ was inferred from) ")


def with_doubts(run: Run, source: bytes, inferred_from: str | None = None) -> Run:
    """The doubts go into the reason, so that they appear wherever the failure does."""
    if run.result not in _FAILURES:
        return run
    doubts = [_other_generation(run.board, source)]
    if inferred_from:
        doubts.append(
            f"The board {run.board} was inferred from {inferred_from}, and may be the wrong one: "
            "try another with `mirror verify ID --board NAME`"
        )
    if not any(doubts):
        return run
    return replace(run, reason=". ".join([run.reason.removesuffix("."), *filter(None, doubts)]))


def split_doubts(reason: str) -> tuple[str, str]:
    """The judge's reason, and what `with_doubts` added to it."""
    start = found.start() if (found := _DOUBTS.search(reason)) else len(reason)
    return reason[:start], reason[start:]


def _other_generation(board: str, source: bytes) -> str | None:
    task = TASKS.get(board)
    if not (task and task.inputs and task.other_generation):
        return None
    other, taken = TASKS[task.other_generation], Outline(source).inputs(KERNELBOT.entry_point)
    if taken.allow(task.inputs) or not (other.inputs and taken.allow(other.inputs)):
        return None
    theirs, ours = describe_inputs(other.inputs), describe_inputs(task.inputs)
    return (
        f"It seems to be written for {other.board}, the other generation of this board, which "
        f"passes {theirs} where {board} passes {ours}"
    )
