"""The rounds that a kernel goes through: one call for a test case, many for a ranked one."""

import time
from collections.abc import Sequence
from typing import Any

import torch

from mirror.kernels.contestant.arena import (
    Arena,
    Layout,
    Slot,
    copy_tensors,
    kinds_in,
    map_tensors,
    plan_layout,
)
from mirror.kernels.contestant.channel import Message
from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.failures import classify_error
from mirror.kernels.judge.remote import RemoteContestant, sample_from
from mirror.kernels.judge.samples import ENOUGH_SAMPLES, Sample, has_enough
from mirror.kernels.judge.stop import Stop, Unsupported
from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.problem import Data
from mirror.values.runs import Result
from mirror.values.timing import TimingProfile

_WARM_UP_CALLS, _WARM_UP_SECONDS = 3, 0.01
# Each call's inputs are made and checked anew, so batches get fewer samples than single calls.
_MOST_BATCHED_CALLS = 300
CHECKABLE_DTYPES = {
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
    layout = plan_layout(data, result, examiner.device.torch)
    if set(kinds_in(layout["result"])) != {"tensor"}:
        raise Unsupported("the board's answer is more than tensors on the device")
    return layout


def run_test(contestant: RemoteContestant, examiner: Examiner, case: Case, calls: int = 1) -> None:
    def call(dtypes: Sequence[torch.dtype] = ()) -> Message:
        with contestant.share(layout_for(examiner, case, dtypes)) as arena:
            test = _Round(contestant, examiner, case, arena)
            return [test.play("call", profile=None) for _ in range(calls)][-1]

    # Converting can round an error away, so the result is checked again as it was returned.
    if names := call().get("other_dtypes"):
        if not isinstance(names, list) or not all(str(name) in CHECKABLE_DTYPES for name in names):
            raise Stop(Result.NOT_RUN, f"we cannot check a result of {str(names)[:100]}")
        call([CHECKABLE_DTYPES[name] for name in names])


def call_once(
    contestant: RemoteContestant, examiner: Examiner, case: Case, request: str
) -> Message:
    """The reply to a request for one call, whose answer was right."""
    with contestant.share(layout_for(examiner, case)) as arena:
        return _Round(contestant, examiner, case, arena).play(request)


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
    calls = profile.method.calls_for(layout["input_size"])
    most = min(most, max(ENOUGH_SAMPLES, _MOST_BATCHED_CALLS // calls))
    with contestant.share(layout, calls) as arena:
        ranked = _Round(contestant, examiner, case, arena)
        ranked.timed_call(profile)  # This one compiles and tunes.
        # A graph cannot be captured from a stream that does not wait.
        can_start_early = profile.method.flush_bytes and not profile.method.is_graph
        if can_start_early and examiner.device.is_gpu and not is_ours:
            ranked.check_stream_order()
        warm_up: list[float] = []
        while len(warm_up) * calls < _WARM_UP_CALLS and sum(warm_up) < _WARM_UP_SECONDS:
            warm_up.append(ranked.timed_call(profile).seconds)

        samples: list[Sample] = []
        started = time.monotonic()
        while not has_enough(samples, time.monotonic() - started, most):
            samples.append(ranked.timed_call(profile))
    return samples


class _Round:
    """Calls for one case. Every one that is timed, warm-up too, has new inputs and is checked."""

    def __init__(
        self, contestant: RemoteContestant, examiner: Examiner, case: Case, arena: Arena
    ) -> None:
        self._contestant, self._examiner, self._case = contestant, examiner, case
        self._slots = arena.slots

    def play(self, request: str, calls: int = 1, **details: Any) -> Message:
        slots = self._slots[:calls]
        inputs = [self._examiner.fresh_inputs(self._case) for _ in slots]
        copy_tensors([slot.inputs for slot in slots], inputs)
        self._examiner.device.synchronize()
        reply = self._contestant.ask(request, **details)
        if reply.get("still_working"):
            raise Stop(Result.SUSPECT, "the kernel's output changed after its timer had stopped")
        # The contestant can still write to the slots, so only copies are worth checking.
        outputs = list(map(self._result_in, slots))
        try:
            for data, output in zip(inputs, outputs, strict=True):
                self._examiner.check(self._case, data, output)
        except Stop as stop:
            if stop.result is Result.WRONG:
                self._look_for_failed_launch(reply)
            raise
        if reply.get("other_dtypes"):
            self._examiner.note_cast()
        return reply

    def _result_in(self, slot: Slot) -> Data:
        device = self._examiner.device.torch
        return map_tensors(lambda tensor: tensor.to(device, copy=True), slot.result)

    def _look_for_failed_launch(self, reply: Message) -> None:
        """A launch can fail silently. Its answer is then wrong, but the kernel never ran."""
        if library := self._contestant.ask("find-foreign-extension").get("extension"):
            raise Unsupported(
                f"it is written for another GPU architecture: {str(library)[:100]} was built "
                f"with no code for {self._examiner.device.name}, so its launch failed silently"
            )
        if error := reply.get("launch_error"):
            failure = {"type": "a CUDA launch error that it ignored", "text": str(error)[:200]}
            raise classify_error(failure, self._examiner.device)

    def timed_call(self, profile: TimingProfile) -> Sample:
        request = "call-batch" if profile.method.calls > 1 else "call"
        return sample_from(self.play(request, len(self._slots), profile=profile))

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
