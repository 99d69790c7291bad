"""What a kernel's neighbours in a batch can explain: tests beside it, and work on the host."""

import re
from collections.abc import Sequence
from typing import Any

from mirror.kernels.contestant.channel import Message
from mirror.kernels.judge.remote import RemoteContestant
from mirror.kernels.runner.workspace import Workspace
from mirror.values.runs import CaseTiming, Result, Run
from mirror.values.timing import clock_limit

# Not RuntimeError or AssertionError, which is how a failed allocation is usually reported.
_PLAIN_ERROR = re.compile(
    r"the kernel raised ((Value|Type|Key|Index|Name|UnboundLocal|Attribute|Syntax|Indentation|Tab"
    r"|Import|ModuleNotFound|ZeroDivision|NotImplemented|Recursion|Compilation)Error\b)"
)
_FAILED_BUILD = re.compile(r"the kernel raised RuntimeError: Error building extension.*\berror\b")
_FROM_GPU = re.compile(r"(?i)\b(cu|hip|nv)(da|blas|dnn|solver|rtc|_)|\b(status|code|err)\b")
_SHORTAGE = re.compile(
    r"(?i)out ?of ?memory|memory ?error|memory exhausted|alloc|killed|no space|too many"
    r"|unavailable|timed? ?out|\bbusy\b"
)
# A busy host can double the time of launch code, which must then stay within a claim's band.
_LAUNCH_SHARE = 0.1
_NEAR_SHARE, _NEAR_SECONDS = 1.08, 5e-6


def sharing_may_explain(run: Run) -> bool:
    """Whether another kernel on the device may have caused this failure. In doubt, it may."""
    if run.result is not Result.CRASHED or _SHORTAGE.search(f"{run.reason} {run.output}"):
        return True
    if _PLAIN_ERROR.match(run.reason):
        return bool(_FROM_GPU.search(run.reason)) or "another exception" in run.output
    return not _FAILED_BUILD.match(run.reason)


def builders_may_explain(run: Run) -> bool:
    """Whether a quiet host could give a better verdict than this timing did."""
    if run.result is Result.RIGHT:
        return any(map(_is_loose, run.timings))
    if run.result is Result.SUSPECT and run.timings:
        last = run.timings[-1]
        return (last.judge_seconds or 0) > clock_limit(last.seconds)
    return run.result is Result.TIMEOUT


def _is_loose(case: CaseTiming) -> bool:
    if case.judge_seconds is None:
        return False
    return (
        not case.judge_is_tight or case.judge_seconds > _NEAR_SHARE * case.seconds + _NEAR_SECONDS
    )


class TimedContestant(RemoteContestant):
    """Pauses the background once its warm-up shows that the host's speed counts in its time."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._background, self._slow_launches = workspace.runner.background, 0

    def ask(
        self, do: str, *, fds: Sequence[int] = (), takes_fds: bool = False, **details: Any
    ) -> Message:
        reply = super().ask(do, fds=fds, takes_fds=takes_fds, **details)
        launch, seconds = reply.get("launch_seconds"), reply.get("seconds")
        if type(launch) is float and type(seconds) is float:
            # Two in a row, since a case's first call compiles and tunes.
            self._slow_launches = self._slow_launches + 1 if launch > _LAUNCH_SHARE * seconds else 0
            if self._slow_launches == 2:
                self._background.pause()
        return reply
