"""The rounds that a kernel goes through: one call for a test case, many for a ranked one."""

import time
from collections.abc import Sequence
from typing import Any

import torch

from mirror.kernels.contestant.arena import Arena, Layout, copy_tensors, map_tensors, plan_layout
from mirror.kernels.contestant.channel import Message
from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.remote import RemoteContestant, sample_from
from mirror.kernels.judge.samples import Sample, has_enough
from mirror.kernels.judge.stop import Stop
from mirror.kernels.problems.cases import Case
from mirror.values.runs import Result
from mirror.values.timing import TimingProfile

_WARM_UP_CALLS, _WARM_UP_SECONDS = 3, 0.01
_MARKABLE = {
    str(dtype): dtype
    for dtype in (
        *(torch.half, torch.bfloat16, torch.float, torch.double),
        *(torch.bool, torch.uint8, torch.int8, torch.short, torch.int, torch.long),
    )
}


def layout_for(examiner: Examiner, case: Case, dtypes: Sequence[torch.dtype] = ()) -> Layout:
    """The result has the board's dtypes, unless others are given."""
    data, others = examiner.fresh_inputs(case), iter(dtypes)
    result = map_tensors(
        lambda tensor: tensor.contiguous().to(next(others, tensor.dtype)),
        examiner.problem.reference(data),
    )
    try:
        return plan_layout(data, result)
    except TypeError as error:
        raise Stop(Result.NOT_RUN, f"the board {error}") from error


def run_test(contestant: RemoteContestant, examiner: Examiner, case: Case) -> None:
    def call(dtypes: Sequence[torch.dtype] = ()) -> Message:
        with contestant.share(layout_for(examiner, case, dtypes)) as arena:
            return _Round(contestant, examiner, case, arena).play("call", profile=None)

    # Converting can round an error away, so the result is marked again as it was returned.
    if names := call().get("other_dtypes"):
        if not isinstance(names, list) or not all(str(name) in _MARKABLE for name in names):
            raise Stop(Result.NOT_RUN, f"we cannot mark a result of {str(names)[:100]}")
        call([_MARKABLE[name] for name in names])


def take_samples(
    contestant: RemoteContestant,
    examiner: Examiner,
    case: Case,
    layout: Layout,
    profile: TimingProfile,
    most: int,
    *,
    is_ours: bool = False,
) -> list[Sample]:
    with contestant.share(layout) as arena:
        ranked = _Round(contestant, examiner, case, arena)
        ranked.timed_call(profile)  # This one compiles and tunes.
        if profile is TimingProfile.EVENTS_FLUSHED and not is_ours:
            ranked.check_stream_order()
        warm_up: list[float] = []
        while len(warm_up) < _WARM_UP_CALLS and sum(warm_up) < _WARM_UP_SECONDS:
            warm_up.append(ranked.timed_call(profile).seconds)

        samples: list[Sample] = []
        started = time.monotonic()
        while not has_enough(samples, time.monotonic() - started, most):
            samples.append(ranked.timed_call(profile))
    return samples


class _Round:
    """Calls for one case. Every one that is timed, warm-up too, has new inputs and is marked."""

    def __init__(
        self, contestant: RemoteContestant, examiner: Examiner, case: Case, arena: Arena
    ) -> None:
        self._contestant, self._examiner, self._case = contestant, examiner, case
        self._slot = arena.slots[0]

    def play(self, request: str, **details: Any) -> Message:
        data = self._examiner.fresh_inputs(self._case)
        copy_tensors(self._slot.inputs, data)
        self._examiner.device.synchronize()
        reply = self._contestant.ask(request, **details)
        if reply.get("still_working"):
            raise Stop(Result.SUSPECT, "the kernel's output changed after its timer had stopped")
        # The contestant can still write to the slot, so only a copy is worth marking.
        device = self._examiner.device.torch
        output = map_tensors(lambda tensor: tensor.to(device, copy=True), self._slot.result)
        self._examiner.mark(self._case, data, output)
        if reply.get("other_dtypes"):
            self._examiner.note("dtype", "Its result has another dtype than the board's.")
        return reply

    def timed_call(self, profile: TimingProfile) -> Sample:
        return sample_from(self.play("call", profile=profile))

    def check_stream_order(self) -> None:
        """Work that does not wait for the stream runs during the flush, before the timer starts."""
        try:
            self.play("call-with-late-inputs")
        except Stop as stop:
            if stop.result is not Result.WRONG:
                raise
            self.play("call", profile=None)  # A kernel that fails this too is plainly wrong.
            reason = "the kernel starts on another stream, without waiting for its timer"
            raise Stop(Result.SUSPECT, reason) from stop
